"""Identities: separate personas, accounts, memory and workspaces."""

import os
from collections.abc import Sequence
from pathlib import Path

from harmless_assets import AssetFolder, AssetHooks, AssetKind
from harmless_hookspecs import (
    ConfigError,
    Effect,
    Harness,
    Opening,
    Option,
    Place,
    Section,
    Session,
    Settings,
    ToolCall,
    Verdict,
    hookimpl,
    when,
)

from . import definitions
from .confining import has_shell, identity_of, judge
from .definitions import (
    NONE,
    Identity,
    IdentitySettings,
    confinement,
    current_identity,
    list_identities,
    settings_of,
    workspace,
)
from .opening import open_identity

__all__ = [
    "Identity",
    "confinement",
    "current_identity",
    "list_identities",
    "open_identity",
    "workspace",
]

_SAME_FOR_ALL = ("daemon", "help", "identity", "plugin", "trust")


@hookimpl
def register_hookspecs() -> list[object]:
    return [AssetHooks, definitions]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("identities", IdentitySettings)]


@hookimpl
def register_options() -> list[Option]:
    return [Option("--identity", "identities.use", "The identity to work as, or none.", "NAME")]


@hookimpl
async def choose_harness(harness: Harness) -> Harness | None:
    name = settings_of(harness).use
    # A process that Harmless started stays who its starter was, whatever the default is now.
    is_started = "HARMLESS_OVERLAY" in os.environ and harness.source_of("identities.use") != "flag"
    if name is None or is_started:
        return None
    return await open_identity(harness, name)


@hookimpl
def repeat_flags(harness: Harness, command: str) -> list[str] | None:
    # With no identity and no default, the plain command leads here too.
    name = current_identity(harness) or (settings_of(harness).use and NONE)
    return ["--identity", name] if name and command not in _SAME_FOR_ALL else None


@hookimpl
async def session_opened(session: Session, how: Opening) -> None:
    if not (_applies(session.harness) or settings_of(session.harness).use):
        return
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


@hookimpl
async def register_context(session: Session) -> list[Section]:
    if not _applies(session.harness):
        return []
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


@hookimpl
def list_added_folders(session: Session) -> list[Path] | None:
    folder = session.places.get("workspace") if _applies(session.harness) else None
    return [folder] if folder and folder != session.harness.project else None


@hookimpl
async def check_tool_call(
    session: Session, call: ToolCall, effects: Sequence[Effect]
) -> Verdict | None:
    if not _applies(session.harness):
        return None
    return await judge(session, call, effects)


@hookimpl(optionalhook=True)
@when(user_file="identities")
def register_asset_folders(harness: Harness, kind: AssetKind) -> list[AssetFolder]:
    if kind != "skills" or not current_identity(harness):
        return []
    return [AssetFolder(Path(__file__).with_name("shipped") / "skills", "user")]


@hookimpl(optionalhook=True)
async def identities_in_use(harness: Harness) -> list[str]:
    """One with no folder was never used, so it has no work."""
    return [each.name for each in await list_identities(harness) if os.path.isdir(each.folder)]


def _applies(harness: Harness) -> bool:
    return len(harness.data_dirs) > 1 or settings_of(harness).confine_to is not None
