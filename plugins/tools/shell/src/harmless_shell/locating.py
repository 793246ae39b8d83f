"""One working folder: after a `cd`, the model's relative paths start there in every tool.

A model also forgets its `cd`, and searches give paths from the workspace's root. So a file that
is found only from the root is taken from there, and a write that could mean two files is refused.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from harmless_hookspecs import Effect, Reply, Session, StateKey, ToolCall, ToolError, Write, replace
from harmless_plumbing import with_paths

from .directory import shell_directory


class _Findings(Struct):
    call_id: str
    taken: list[str] = []
    """How each path was read."""
    twins: list[str] = []
    """Those that could mean either of two files."""


FINDINGS = StateKey[_Findings | None]("shell.located", object, lambda: None, "process")


async def locate(session: Session, call: ToolCall) -> ToolCall | None:
    here, root = shell_directory(session), session.cwd
    if here == root or not await _names_files(session, call):
        return None
    found, below = _Findings(call.id), here.relative_to(root)

    def located(path: str) -> str:
        if not path or os.path.isabs(path) or session.resolve(path, links=False) != root / path:
            return path
        near, far = _missing_parts(here / path), _missing_parts(root / path)
        # `public/new.html`, from within `public`, shows by itself where it starts.
        is_plain = Path(path).parts[:1] == below.parts[:1]
        is_new = far > 0 or _is_written_whole(call, path)
        if near == far == 0 or (far < near and is_new and not is_plain):
            found.twins.append(f"{path} could be {here / path} or {root / path}")
        chosen = path if far < near else str(below / path)
        found.taken.append(f"{path} was taken as {root / chosen}")
        return chosen

    arguments = with_paths(call.arguments, located)
    if isinstance(folder := arguments.get("cwd"), str):
        arguments["cwd"] = located(folder)
    session.state(FINDINGS).set(found)
    return replace(call, arguments=arguments)


def settle(session: Session, call: ToolCall, effects: Sequence[Effect]) -> None:
    """Refuse a write that is in doubt, and tell the model how its paths were read."""
    found = session.state(FINDINGS).get()
    if not found or found.call_id != call.id:
        return
    session.state(FINDINGS).set(None)
    writes, where = any(isinstance(e, Write) for e in effects), shell_directory(session)
    if writes and found.twins:
        raise ToolError(
            f"nothing was written: the shell is in {where}, so {'; '.join(found.twins)}. "
            "Give the whole path."
        )
    if found.taken and (writes or found.twins):
        session.post(f"The shell is in {where}, and {'; '.join(found.taken)}.")


async def _names_files(session: Session, call: ToolCall) -> bool:
    """Not a command's call or the user's `@file`, nor a tool whose `path` is no file of ours."""
    reply = next((m for m in reversed(session.messages) if isinstance(m, Reply)), Reply())
    tool = (await session.tools()).get(call.name)
    return any(made.id == call.id for made in reply.calls) and bool(tool and callable(tool.effects))


def _is_written_whole(call: ToolCall, path: str) -> bool:
    return "content" in call.arguments or f"Add File: {path}" in str(call.arguments.get("patch"))


def _missing_parts(path: Path) -> int:
    return next(n for n, part in enumerate((path, *path.parents)) if os.path.lexists(part))
