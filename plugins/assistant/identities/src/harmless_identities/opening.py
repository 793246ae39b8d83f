"""Opening the harness of an identity."""

from pathlib import Path

from harmless_hookspecs import ConfigError, Harness, require_plugin

from .definitions import NONE, Identity, confinement, current_identity, find_identity


async def open_identity(harness: Harness, name: str | None, *, remote: bool = False) -> Harness:
    """Another harness, which the caller closes. With None, the identity stays as it is.

    With `remote`, the project is the identity's workspace, and every session is confined to it.
    A harness that is confined only ever opens others that are.
    """
    name = (current_identity(harness) or NONE) if name is None else name.strip().lower()
    confined = confinement(harness)
    try:
        require_plugin(harness, "identities")
    except ConfigError:
        if name != NONE or remote:
            raise
        return await harness.reopen(harness.project, overlay=None)
    overlay = None if name == NONE else _make_folders(find_identity(harness, name))
    project, settings = harness.project, {"identities.use": name}
    if remote or confined:
        if confined and overlay is None and current_identity(harness):
            raise ConfigError(f"This is confined to {confined}, so it must keep an identity.")
        project = (overlay / "workspace").resolve() if overlay else confined or project
        settings["identities.confine_to"] = str(project)
    other = await harness.reopen(project, overlay=overlay, settings=settings)
    try:
        require_plugin(other, "identities")  # The identity's own settings may disable it.
    except ConfigError:
        await other.close()
        raise
    return other


def _make_folders(identity: Identity) -> Path:
    home = Path(identity.folder)
    if home.is_symlink():
        raise ConfigError(
            f"{home} is a link, so the identity could not be kept apart from others. "
            "Move the folder itself there."
        )
    try:
        home.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for folder in (home.parent, home, home / "workspace"):
            folder.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise ConfigError(f"{error.filename} cannot be made: {error.strerror}.") from None
    return home
