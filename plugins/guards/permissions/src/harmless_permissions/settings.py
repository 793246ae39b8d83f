"""The `[permissions]` table."""

from typing import Literal

from harmless_hookspecs import ConfigError, Harness, Record

BaseMode = Literal["ask", "accept-edits", "auto", "always-approve"]


class PermissionSettings(Record, frozen=True):
    mode: BaseMode = "ask"
    allow: tuple[str, ...] = ()
    ask: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    dangerous: tuple[str, ...] = ()
    add_dirs: tuple[str, ...] = ()
    claude_settings: bool = True


def settings_of(harness: Harness) -> PermissionSettings:
    """Other guards ask for the workspace and the mode even when this plugin is disabled."""
    try:
        return harness.settings(PermissionSettings)
    except ConfigError:
        harness.require_valid_settings()
        return PermissionSettings(claude_settings=False)
