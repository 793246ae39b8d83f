"""Definitions, references and diagnostics from language servers."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from types import ModuleType

from harmless_hookspecs import Effect, Session, Settings, Tool, ToolResult, Write, hookimpl, when

from . import hooks
from .choosing import LspSettings
from .edits import with_new_diagnostics
from .hooks import LanguageServer
from .pool import HAS_SERVERS, release, running_server
from .queries import lsp

__all__ = ["LanguageServer"]

_MOST_FILES = 10


@hookimpl
def register_hookspecs() -> list[ModuleType]:
    return [hooks]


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
    paths = dict.fromkeys(Path(effect.path) for effect in effects if isinstance(effect, Write))
    if not session.harness.settings(LspSettings).edit_wait:
        return None
    served = [(path, server) for path in paths if (server := await running_server(session, path))]
    if not served:
        return None
    return await with_new_diagnostics(session, served[:_MOST_FILES], run)


@hookimpl
@when(state=HAS_SERVERS)
async def session_closing(session: Session) -> None:
    await release(session)
