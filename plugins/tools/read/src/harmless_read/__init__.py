"""The read_file and list_dir tools, and what the tools that change files share with them."""

from harmless_hookspecs import Read, Session, Tool, ToolResult, hookimpl, tool, when

from . import hooks
from .content import (
    LARGEST_TRACKED,
    UNDECODABLE,
    as_shown,
    digest,
    is_binary,
    last_seen,
    line_break,
    require_text,
)
from .listing import list_folder
from .missing import not_found
from .reading import read

__all__ = [
    "LARGEST_TRACKED",
    "UNDECODABLE",
    "as_shown",
    "digest",
    "is_binary",
    "last_seen",
    "line_break",
    "not_found",
    "require_text",
]


@tool(effects=lambda path: [Read(path)], upfront=True)
async def read_file(
    session: Session, path: str, offset: int | None = None, limit: int | None = None
) -> ToolResult:
    """Read a file: up to `limit` lines (default 2000) from line `offset` (1-based)."""
    return await read(session, path, offset or 1, limit)


@tool(effects=lambda path: [Read(path)], upfront=True)
async def list_dir(session: Session, path: str = ".") -> str:
    """List a folder. Subfolders end in /."""
    return await list_folder(session, path)


@hookimpl
def register_hookspecs() -> list[object]:
    return [hooks]


@hookimpl
@when(project=True)
def register_tools() -> list[Tool]:
    return [read_file, list_dir]
