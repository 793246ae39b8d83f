"""What an identity means for a session."""

from typing import Any

from harmless_hookspecs import ConfigError, Opening, Place, Section, Session, StateKey

from .definitions import Identity, find_identity
from .settings import NONE, confinement, current_identity, settings_of, workspace

_IDENTITY = StateKey[Identity | None]("identities.current", Any, lambda: None, "process", True)


def identity_of(session: Session) -> Identity | None:
    """Read once for a session and its children."""
    state = session.state(_IDENTITY)
    if state.get() is None and (name := current_identity(session.harness)):
        state.set(find_identity(session.harness, name))
    return state.get()


async def prepare(session: Session, how: Opening) -> None:
    harness, identity = session.harness, identity_of(session)
    wanted = (settings_of(harness).use or NONE).strip().lower()
    if harness.source_of("identities.use") == "flag" and wanted != (
        current_identity(harness) or NONE
    ):
        raise ConfigError(
            f"This work is for the identity {wanted!r}. Start Harmless with `--identity {wanted}`."
        )
    if harness.has_project and (identity or confinement(harness)):
        session.places["workspace"] = workspace(harness)
    if identity and how == "new":
        await _use_tier(session, identity)


async def _use_tier(session: Session, identity: Identity) -> None:
    """A tier that names no model changes nothing, and a model chosen for this run outranks it."""
    harness = session.harness
    if not identity.tier:
        return
    found = await harness.hooks.first("find_tier", harness=harness, tier=identity.tier)
    if found and harness.source_of("model") not in ("flag", "environment"):
        model, effort = found
        await session.use(model, None if session.effort else effort)


async def sections(session: Session) -> list[Section]:
    identity, lines = identity_of(session), []
    if folder := session.places.get("workspace"):
        lines.append(f"In file tools, `workspace:PATH` is in {folder}, where files last.")
        if confinement(session.harness):
            shell = "" if has_shell(session) else " There is no shell."
            lines.append(
                f"The user is remote. File tools reach nothing outside that folder.{shell}"
            )
    if identity and "memory_remember" in await session.tools():
        lines.append(
            "Remember facts about the user or their business with the scope global, since the "
            "user also talks to you from other folders and from their phone."
        )
    persona = identity.persona if identity and not session.parent else ""
    return [
        Section("persona", persona, Place.IDENTITY),
        Section("identity workspace", " ".join(lines), Place.ENVIRONMENT + 20),
    ]


def has_shell(session: Session) -> bool:
    """Whether the user has granted a remote surface one. A project cannot."""
    harness, identity = session.harness, identity_of(session)
    by_user = harness.source_of("identities.remote_shell") != "project"
    return (by_user and settings_of(harness).remote_shell) or bool(
        identity and identity.remote_shell
    )
