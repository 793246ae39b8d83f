"""The grep and glob tools."""

from typing import Annotated, Literal

from msgspec import Meta

from harmless_hookspecs import Read, Session, Settings, Tool, ToolResult, hookimpl, tool, when
from harmless_tree import split_root

from .contents import search_contents
from .engines import Query
from .names import search_names
from .settings import SearchSettings


@tool(effects=lambda path: [Read(path or ".")], upfront=True)
async def grep(
    session: Session,
    pattern: str,
    path: str = "",
    glob: str = "",
    type: Annotated[str, "py, js..."] = "",
    context: Annotated[int, Meta(ge=0)] = 0,
    multiline: bool = False,
    engine: Literal["ripgrep", "python"] | None = None,
) -> ToolResult:
    """Search file contents by regex; (?i) ignores case. Skips git-ignored files."""
    query = Query(pattern, min(context, 10_000), multiline)
    return await search_contents(session, query, path, glob, type, engine)


def _glob_effects(pattern: str, path: str) -> list[Read]:

    return [Read(split_root(pattern, path)[0])]


@tool(effects=_glob_effects, upfront=True)
async def glob(session: Session, pattern: str, path: str = "") -> ToolResult:
    """Find files by name (*.py, any depth) or path (src/**/*.ts). Skips git-ignored files."""
    return await search_names(session, pattern, path)


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("search", SearchSettings, safe_keys=("output_bytes", "max_paths"))]


@hookimpl
@when(project=True)
def register_tools() -> list[Tool]:
    return [grep, glob]
