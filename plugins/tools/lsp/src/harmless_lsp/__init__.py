"""Definitions, references and diagnostics from language servers."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from types import ModuleType

from harmless_assets import Foreign
from harmless_hookspecs import (
    Effect,
    Harness,
    Session,
    Settings,
    Tool,
    ToolResult,
    Write,
    hookimpl,
    when,
)

from . import pool
from .choosing import LspSettings, account
from .documents import shown
from .edits import WATCH
from .pool import HAS_SERVERS, LanguageServer, release
from .queries import lsp

__all__ = ["LanguageServer"]


@hookimpl
def register_hookspecs() -> list[ModuleType]:
    return [pool]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("lsp", LspSettings, safe_keys=("timeout", "edit_wait"))]


@hookimpl
@when(project=True)
def register_tools() -> list[Tool]:
    return [lsp]


@hookimpl(trylast=True)
@when(effect=Write)
async def around_tool(
    session: Session, effects: Sequence[Effect], run: Callable[[], Awaitable[ToolResult]]
) -> ToolResult | None:
    """Add the errors and warnings that an edit brought in."""
    if not session.harness.settings(LspSettings).edit_wait:
        return None
    paths = dict.fromkeys(Path(effect.path) for effect in effects if isinstance(effect, Write))
    return await session.state(WATCH).get().around(session, paths, run)


@hookimpl(tryfirst=True)
@when(state=WATCH)
async def before_stop(session: Session) -> None:
    if late := await session.state(WATCH).get().finish():
        files = ", ".join(shown(session, path) for path in late)
        session.harness.warn(f"The turn ends with no word from the language server on {files}.")


@hookimpl
@when(state=[HAS_SERVERS, WATCH])
async def session_closing(session: Session) -> None:
    session.state(WATCH).get().close()
    await release(session)


@hookimpl(optionalhook=True)
@when(hook="register_language_servers")
async def list_foreign(harness: Harness) -> list[Foreign]:
    return await account(harness)
