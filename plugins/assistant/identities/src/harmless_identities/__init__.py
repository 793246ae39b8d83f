"""Identities: separate personas, accounts, memory and workspaces."""

import os
from collections.abc import Sequence
from pathlib import Path

from harmless_assets import AssetFolder, AssetHooks, AssetKind
from harmless_hookspecs import (
    Effect,
    Harness,
    Opening,
    Option,
    Section,
    Session,
    Settings,
    ToolCall,
    Verdict,
    hookimpl,
)

from . import hooks
from .confining import judge
from .definitions import Identity, list_identities
from .opening import open_identity
from .settings import NONE, IdentitySettings, confinement, current_identity, settings_of, workspace
from .state import prepare, sections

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
    return [AssetHooks, hooks]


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
    if _applies(session.harness) or settings_of(session.harness).use:
        await prepare(session, how)


@hookimpl
async def register_context(session: Session) -> list[Section]:
    if not _applies(session.harness):
        return []
    return await sections(session)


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
def register_asset_folders(harness: Harness, kind: AssetKind) -> list[AssetFolder]:
    if kind != "skills" or not current_identity(harness):
        return []
    return [AssetFolder(Path(__file__).with_name("shipped") / "skills", "user")]


@hookimpl(optionalhook=True)
async def identities_in_use(harness: Harness) -> list[str]:
    """One with no folder was never used, so it has no work."""
    return [each.name for each in await list_identities(harness) if os.path.isdir(each.folder)]


def _applies(harness: Harness) -> bool:
    return harness.overlay is not None or settings_of(harness).confine_to is not None
