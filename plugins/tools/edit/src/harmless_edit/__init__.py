"""The write_file and replace tools, and the means for other tools to change files as they do."""

from typing import TYPE_CHECKING

from harmless_core import lazy_exports
from harmless_hookspecs import Effect, Session, Tool, ToolResult, hookimpl, tool

from .declaring import declare

if TYPE_CHECKING:
    from .document import Document
    from .draft import Draft
    from .outcome import perform, preview

__all__ = [
    "Document",
    "Draft",
    "declare",
    "perform",
    "preview",
]

_MODULES = {
    "Document": ".document",
    "Draft": ".draft",
    "perform": ".outcome",
    "preview": ".outcome",
}

if not TYPE_CHECKING:
    __getattr__ = lazy_exports(__name__, _MODULES)


def _effects(session: Session, path: str) -> list[Effect]:
    return declare(session, [path])


async def _preview_write(session: Session, path: str, content: str) -> str:
    from .outcome import preview

    return await preview(session, [path], lambda draft: draft.write(path, content))


@tool(effects=_effects, preview=_preview_write, upfront=True)
async def write_file(session: Session, path: str, content: str) -> ToolResult:
    """Create or overwrite a file. Makes its folders."""
    from .outcome import perform

    return await perform(session, lambda draft: draft.write(path, content))


async def _preview_replace(
    session: Session, path: str, old_string: str, new_string: str, replace_all: bool
) -> str:
    from .outcome import preview

    return await preview(
        session, [path], lambda d: d.replace(path, old_string, new_string, everywhere=replace_all)
    )


@tool(effects=_effects, preview=_preview_replace, upfront=True)
async def replace(
    session: Session, path: str, old_string: str, new_string: str, replace_all: bool = False
) -> ToolResult:
    """Replace exact text in a file. old_string must occur once, unless replace_all."""
    from .outcome import perform

    return await perform(
        session, lambda d: d.replace(path, old_string, new_string, everywhere=replace_all)
    )


@hookimpl
def register_tools(session: Session) -> list[Tool]:
    return [write_file, replace] if session.harness.has_project else []
