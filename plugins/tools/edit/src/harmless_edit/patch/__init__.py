"""The apply_patch tool."""

from collections.abc import Sequence
from functools import partial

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

from ..draft import Draft, declare
from ..outcome import perform, preview
from .chunks import apply_chunks
from .grammar import Operation, parse


class Hunk(Record, frozen=True):
    path: str
    old_string: str
    new_string: str


class Request:
    def __init__(self, patch: str | None, hunks: Sequence[Hunk] | None) -> None:
        if bool(patch) == bool(hunks):
            raise ToolError("give either `patch` or `hunks`, not empty and not both.")
        self._hunks = hunks or []
        self._operations = parse(patch) if patch else []
        self.paths = [hunk.path for hunk in self._hunks]
        self.paths += [path for op in self._operations for path in (op.path, op.target) if path]
        self.removed = [op.path for op in self._operations if op.kind == "delete" or op.target]

    async def steps(self, draft: Draft) -> None:
        for number, hunk in enumerate(self._hunks, 1):
            try:
                await draft.replace(hunk.path, hunk.old_string, hunk.new_string)
            except ToolError as error:
                raise ToolError(f"nothing was changed, because in hunk {number} {error}") from None
        for operation in self._operations:
            try:
                await _carry_out(draft, operation)
            except ToolError as error:
                raise ToolError(f"nothing was changed, because {error}") from None


async def _carry_out(draft: Draft, operation: Operation) -> None:
    editor = partial(apply_chunks, chunks=operation.chunks, scrub=draft.session.harness.scrub)
    if operation.kind == "add":
        await draft.write(operation.path, operation.content)
    elif operation.kind == "delete":
        await draft.delete(operation.path)
    elif operation.target:
        await draft.move(operation.path, operation.target, editor if operation.chunks else None)
    else:
        await draft.edit(operation.path, editor)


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
