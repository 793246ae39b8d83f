"""The apply_patch tool."""

from harmless_hookspecs import Effect, Session, Tool, ToolResult, hookimpl, tool, when

from ..declaring import declare
from ..outcome import perform, preview
from .hunks import Hunk
from .request import Request


def _effects(session: Session, patch: str | None, hunks: list[Hunk] | None) -> list[Effect]:
    request = Request(patch, hunks)
    return declare(session, request.paths, request.removed)


async def _preview(session: Session, patch: str | None, hunks: list[Hunk] | None) -> str:
    request = Request(patch, hunks)
    return await preview(session, request.paths, request.steps)


@tool(effects=_effects, preview=_preview)
async def apply_patch(
    session: Session, patch: str | None = None, hunks: list[Hunk] | None = None
) -> ToolResult:
    """Change several files at once, all or nothing.

    Give `hunks` (each old_string must occur once, after the hunks before it), or `patch`:
    *** Begin Patch
    *** Add File: new.txt
    +line
    *** Update File: a.py
    *** Move to: optional.py
    @@ optional earlier line, such as a def
     context
    -old
    +new
    *** Delete File: old.txt
    *** End Patch
    """
    return await perform(session, Request(patch, hunks).steps)


@hookimpl
@when(project=True)
def register_tools() -> list[Tool]:
    return [apply_patch]
