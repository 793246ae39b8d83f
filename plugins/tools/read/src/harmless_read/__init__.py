"""The read_file and list_dir tools, and what the tools that change files share with them."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from harmless_hookspecs import (
    Effect,
    Read,
    Session,
    Tool,
    ToolResult,
    Write,
    hookimpl,
    replace,
    when,
)

from . import reading, seen
from .content import (
    UNDECODABLE,
    as_shown,
    as_utf8,
    is_binary,
    line_break,
    require_text,
    utf16_codec,
)
from .listing import list_dir, not_found
from .reading import read_file
from .seen import LARGEST_TRACKED, digest, last_seen

__all__ = [
    "LARGEST_TRACKED",
    "UNDECODABLE",
    "as_shown",
    "as_utf8",
    "digest",
    "is_binary",
    "last_seen",
    "line_break",
    "not_found",
    "require_text",
    "utf16_codec",
]


@hookimpl
def register_hookspecs() -> list[object]:
    return [reading, seen]


@hookimpl
@when(project=True)
def register_tools() -> list[Tool]:
    return [read_file, list_dir]


@hookimpl
async def files_attached(session: Session, paths: Sequence[Path]) -> None:
    await seen.note_attached(session, paths)


@hookimpl
@when(tool="run_shell", effect=[Read, Write])
async def around_tool(
    session: Session, effects: Sequence[Effect], run: Callable[[], Awaitable[ToolResult]]
) -> ToolResult:
    result = await run()
    shown = seen.seen_in_shell(effects, result.text, session.harness.scrub)
    return replace(result, details=result.details | {"seen": shown}) if shown else result
