"""The write_file and replace tools, and the means for other tools to change files as they do."""

from collections.abc import Sequence

from harmless_hookspecs import (
    Effect,
    Record,
    Session,
    Tool,
    ToolError,
    ToolResult,
    hookimpl,
    tool,
    when,
)

from .document import Document
from .draft import Draft, declare
from .outcome import Steps, perform, preview

__all__ = ["Document", "Draft", "declare", "perform", "preview"]


class Edit(Record, frozen=True):
    old_string: str
    new_string: str
    replace_all: bool = False


def _effects(session: Session, path: str) -> list[Effect]:
    return declare(session, [path])


async def _preview_write(session: Session, path: str, content: str) -> str:
    return await preview(session, [path], lambda draft: draft.write(path, content))


@tool(effects=_effects, preview=_preview_write, upfront=True)
async def write_file(session: Session, path: str, content: str) -> ToolResult:
    """Create or overwrite a file. Makes its folders."""
    return await perform(session, lambda draft: draft.write(path, content))


def _replacing(
    path: str,
    old: str | None,
    new: str | None,
    everywhere: bool,
    edits: Sequence[Edit] | None,
    count: int,
) -> Steps:
    if edits and (old or new or count):
        raise ToolError("give old_string and new_string, or edits, and not both.")
    if not edits:
        if old is None or new is None:
            missing = "old_string" if old is None else "new_string"
            raise ToolError(f"{missing} is missing. Give old_string and new_string, or edits.")
        return lambda draft: draft.replace(path, old, new, everywhere=everywhere, count=count)

    async def steps(draft: Draft) -> None:
        for number, edit in enumerate(edits, 1):
            try:
                await draft.replace(
                    path,
                    edit.old_string,
                    edit.new_string,
                    everywhere=everywhere or edit.replace_all,
                )
            except ToolError as error:
                raise ToolError(f"nothing was changed, because in edit {number} {error}") from None

    return steps


async def _preview_replace(
    session: Session,
    path: str,
    old_string: str | None,
    new_string: str | None,
    replace_all: bool,
    edits: list[Edit] | None,
    count: int,
) -> str:
    steps = _replacing(path, old_string, new_string, replace_all, edits, count)
    return await preview(session, [path], steps)


@tool(effects=_effects, preview=_preview_replace, upfront=True)
async def replace(
    session: Session,
    path: str,
    old_string: str | None = None,
    new_string: str | None = None,
    replace_all: bool = False,
    edits: list[Edit] | None = None,
    count: int = 0,
) -> ToolResult:
    """Replace exact text that occurs once, or `count` times. Or make edits, all or none."""
    steps = _replacing(path, old_string, new_string, replace_all, edits, count)
    return await perform(session, steps)


@hookimpl
@when(project=True)
def register_tools() -> list[Tool]:
    return [write_file, replace]
