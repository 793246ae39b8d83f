"""The `[identities]` table, and what can be told of a harness without reading a file."""

from pathlib import Path

from harmless_hookspecs import ConfigError, Harness, Record

NONE = "none"
"""Stands for no identity, where a name is expected."""


class IdentitySettings(Record, frozen=True):
    use: str | None = None
    remote_shell: bool = False
    confine_to: str | None = None


def settings_of(harness: Harness) -> IdentitySettings:
    """Other plugins ask even when this one is disabled."""
    try:
        return harness.settings(IdentitySettings)
    except ConfigError:
        harness.require_valid_settings()
        return IdentitySettings()


def definitions_folder(harness: Harness) -> Path:
    return harness.config_dirs[0] / "identities"


def homes_folder(harness: Harness) -> Path:
    return harness.data_dirs[0] / "identities"


def current_identity(harness: Harness) -> str | None:
    overlay = harness.overlay
    return overlay.name if overlay and overlay.parent == homes_folder(harness).resolve() else None


def confinement(harness: Harness) -> Path | None:
    """The folder that a remote surface's file tools must stay in."""
    folder = settings_of(harness).confine_to
    return None if folder is None else (harness.project / Path(folder).expanduser()).resolve()


def workspace(harness: Harness) -> Path:
    """The identity's folder for files. With no identity, it is the project."""
    if current_identity(harness):
        return (harness.data_dir / "workspace").resolve()
    return confinement(harness) or harness.project
