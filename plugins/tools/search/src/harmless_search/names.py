"""The glob tool."""

from harmless_hookspecs import Session, ToolError, ToolResult
from harmless_tree import Selection, Tree, split_root

from .report import Full, Report


async def search_names(session: Session, pattern: str, path: str) -> ToolResult:
    root, glob = split_root(pattern, path)
    tree = Tree(session, root, Selection([glob]))
    if tree.root != tree.base:
        raise ToolError(f"{root} is a file, not a folder.")
    report = Report(session, tree, "Narrow the pattern or the path.")

    async def search() -> None:
        async for batch in tree.batches():
            for name in batch:
                if await session.files.may_read(tree.base / name):
                    if len(report.lines) == report.settings.max_paths:
                        raise Full
                    report.add(tree.shown(name))

    return await report.of(search(), "No files match.")
