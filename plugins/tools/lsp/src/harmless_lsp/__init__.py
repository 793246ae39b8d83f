"""Definitions, references and diagnostics from language servers."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Annotated, Literal

from harmless_hookspecs import (
    Effect,
    Read,
    Session,
    Settings,
    Tool,
    ToolResult,
    Write,
    hookimpl,
    tool,
    when,
)

from . import hooks
from .edits import with_new_diagnostics
from .hooks import LanguageServer
from .pool import HAS_SERVERS, release, running_server
from .queries import query
from .settings import LspSettings

__all__ = ["LanguageServer"]

_MOST_FILES = 10


@tool(effects=lambda path: [Read(path)])
async def lsp(
    session: Session,
    operation: Literal["definition", "references", "diagnostics"],
    path: str,
    line: Annotated[int | None, "from 1; not for diagnostics"] = None,
    column: Annotated[int | None, "in characters, from 1; not for diagnostics"] = None,
) -> ToolResult:
    """Ask a language server for a symbol's definition or references, or a file's diagnostics."""
    return await query(session, operation, path, line, column)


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
