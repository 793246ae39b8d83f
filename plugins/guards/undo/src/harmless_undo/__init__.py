"""Undo for the files that a Harmless turn changed."""

import asyncio
import os
import stat
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import suppress
from typing import BinaryIO

from harmless_hookspecs import (
    Act,
    Ask,
    Change,
    CommandContext,
    Effect,
    Fetch,
    Run,
    Session,
    Settings,
    StateKey,
    ToolCall,
    ToolResult,
    Write,
    hookimpl,
    in_mode,
    only_reads,
    when,
    workspace_folders,
)
from harmless_plumbing import root_session

from .locks import hold
from .recording import Recorder
from .settings import UNSAVED, UndoSettings
from .snapshots import (
    Carried,
    Difference,
    carry_snapshot,
    diff_snapshots,
    drop_snapshot,
    take_snapshot,
)

__all__ = [
    "Carried",
    "Difference",
    "carry_snapshot",
    "diff_snapshots",
    "drop_snapshot",
    "take_snapshot",
]


_RECORDER = StateKey[Recorder | None]("undo.recorder", object, lambda: None, "process")
_CLAIM = StateKey[BinaryIO | None]("undo.claim", object, lambda: None, "process")


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("undo", UndoSettings)]


@hookimpl
@when(how="resume")
def session_opened(session: Session) -> None:
    """A resumed session's checkpoints are spared from pruning before it makes any new one."""
    claims = session.harness.data_dir / "checkpoints" / session.harness.project_key / "sessions"
    if claims.is_dir():
        session.state(_CLAIM).set(hold(claims / session.id))


@hookimpl
@when(effect=Write)
async def refine_effects(session: Session, effects: Sequence[Effect]) -> list[Effect] | None:
    """A write to a file with several hard links changes it under all of its names.

    Those that the workspace does not hold may be in a package cache, beyond undo.
    """
    written = [each.path for each in effects if isinstance(each, Write)]
    if any(isinstance(each, Run) for each in effects):
        return None
    more: list[Effect] = []
    for path in written:
        with suppress(OSError):
            status = os.lstat(path)
            if stat.S_ISREG(status.st_mode) and status.st_nlink > 1:
                found = (n for top in workspace_folders(session) for n in _named(str(top), status))
                names = {path, *await asyncio.to_thread(list, found)}
                more += map(Write, sorted(names.difference(written)))
                if len(names) < status.st_nlink:
                    more.append(Act(f"change the hard links of {path} outside the workspace"))
    return [*effects, *more] if more else None


@hookimpl
@when(effect=Act)
def check_tool_call(session: Session, effects: Sequence[Effect]) -> Ask | None:
    if UNSAVED not in effects or in_mode(session, "always-approve"):
        return None
    return Ask(
        "A yes holds for this turn, which then cannot be fully undone. "
        "`checkpoints off` ends such questions."
    )


@hookimpl(tryfirst=True)
@when(changes=True, project=True)
async def around_tool(
    session: Session,
    call: ToolCall,
    effects: Sequence[Effect],
    run: Callable[[], Awaitable[ToolResult]],
) -> None:
    """Outermost, so that what other plugins do about the call, such as formatting, is seen too."""
    changing = [each for each in effects if _may_change_files(each)]
    if not changing:
        return
    recorder, hooks = _recorder(session), session.harness.hooks
    if all(isinstance(each, Write) for each in changing):
        await recorder.watch(session, call, effects, run, "declared")
    elif all(isinstance(each, Write | Run) for each in changing) and await hooks.first(
        "traces_changes", session=session, call=call, effects=effects
    ):
        await recorder.watch(session, call, effects, run, "traced")
    else:
        await recorder.watch(session, call, effects, run, "scanned")


@hookimpl(trylast=True)
async def before_change(session: Session, change: Change) -> None:
    """Last, so that a change which another plugin refuses is not on record."""
    await _recorder(session).hear(session, change)


@hookimpl(trylast=True)
@when(state=[_RECORDER, _CLAIM])
async def session_closing(session: Session) -> None:
    if recorder := session.state(_RECORDER).get():
        await recorder.close()
    if claim := session.state(_CLAIM).get():
        claim.close()


@hookimpl(optionalhook=True)
async def find_file_history(context: CommandContext) -> object:
    from .rewinding import FileHistory  # noqa: PLC0415

    return await asyncio.to_thread(FileHistory(context).load)


def _may_change_files(effect: Effect) -> bool:
    # The calls of child sessions are watched one by one.
    delegates = isinstance(effect, Act) and (effect.kind, effect.like) == ("delegate", "edit")
    return not (only_reads(effect) or isinstance(effect, Fetch) or delegates)


def _recorder(session: Session) -> Recorder:
    session = root_session(session)
    if not (recorder := session.state(_RECORDER).get()):
        session.state(_RECORDER).set(recorder := Recorder(session))
    return recorder


def _named(folder: str, status: os.stat_result) -> Iterator[str]:
    waiting = [folder]
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
                elif entry.inode() == status.st_ino and os.path.samestat(entry.stat(), status):
                    yield entry.path
