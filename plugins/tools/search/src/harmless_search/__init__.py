"""The grep and glob tools."""

from harmless_hookspecs import (
    Read,
    Session,
    Settings,
    Tool,
    ToolError,
    ToolResult,
    hookimpl,
    tool,
    when,
)
from harmless_tree import Selection, Tree, split_root

from .contents import grep
from .report import Count, Report, SearchSettings


def _effects(pattern: str, path: str) -> list[Read]:
    return [Read(split_root(pattern, path)[0])]


@tool(effects=_effects, upfront=True)
async def glob(session: Session, pattern: str, path: str = "", offset: Count = 0) -> ToolResult:
    """Find files by name (*.py) or path (src/**/*.ts), less those that git ignores."""
    root, below = split_root(pattern, path)
    tree = Tree(session, root, Selection([below]))
    if tree.root != tree.base:
        raise ToolError(f"{root} is a file, not a folder.")
    most = session.harness.settings(SearchSettings).max_paths
    report = Report(session, tree, "Narrow the pattern or the path.", offset, most)

    async def search() -> None:
        async for batch in tree.batches():
            for name in batch:
                if await session.files.may_read(tree.base / name):
                    report.add(tree.shown(name))

    return await report.of(search(), "No files match.")


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("search", SearchSettings, safe_keys=("output_bytes", "max_paths"))]


@hookimpl
@when(project=True)
def register_tools() -> list[Tool]:
    return [grep, glob]
