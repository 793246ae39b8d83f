"""The write_file and replace tools, and the means for other tools to change files as they do."""

from harmless_hookspecs import Effect, Session, Tool, ToolResult, hookimpl, tool, when

from .document import Document
from .draft import Draft, declare
from .outcome import perform, preview

__all__ = ["Document", "Draft", "declare", "perform", "preview"]


def _effects(session: Session, path: str) -> list[Effect]:
    return declare(session, [path])


async def _preview_write(session: Session, path: str, content: str) -> str:
    return await preview(session, [path], lambda draft: draft.write(path, content))


@tool(effects=_effects, preview=_preview_write, upfront=True)
async def write_file(session: Session, path: str, content: str) -> ToolResult:
    """Create or overwrite a file. Makes its folders."""
    return await perform(session, lambda draft: draft.write(path, content))


async def _preview_replace(
    session: Session, path: str, old_string: str, new_string: str, replace_all: bool
) -> str:
    return await preview(
        session, [path], lambda d: d.replace(path, old_string, new_string, everywhere=replace_all)
    )


@tool(effects=_effects, preview=_preview_replace, upfront=True)
async def replace(
    session: Session, path: str, old_string: str, new_string: str, replace_all: bool = False
) -> ToolResult:
    """Replace exact text in a file. old_string must occur once, unless replace_all."""
    return await perform(
        session, lambda d: d.replace(path, old_string, new_string, everywhere=replace_all)
    )


@hookimpl
@when(project=True)
def register_tools() -> list[Tool]:
    return [write_file, replace]
