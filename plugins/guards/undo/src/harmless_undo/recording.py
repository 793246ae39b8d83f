"""Following a session and its children, and keeping a checkpoint for each of its turns."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from typing import BinaryIO, Literal
from zlib import crc32

from harmless_hookspecs import (
    BackgroundJob,
    Change,
    Effect,
    Event,
    HarmlessError,
    Notice,
    QuestionAsked,
    Session,
    ToolCall,
    TurnEnded,
    Write,
    background_jobs,
    one_line,
    workspace_folders,
)

from .calls import Call
from .locks import hold, in_turn
from .records import Checkpoint
from .settings import ENABLED, UNSAVED, UndoSettings
from .steps import Steps
from .store import Store

_QUESTION = "it changed while a question waited for you"
_LONGEST_PROMPT = 200
_PATIENCE = 5
_CALL = ContextVar[Call | None]("undo.call", default=None)
"""A job that a call starts keeps it too."""


def is_enabled(root: Session) -> bool:
    chosen = root.state(ENABLED).get()
    return root.harness.settings(UndoSettings).enabled if chosen is None else chosen


class Recorder:
    """One for each root session, made when it first changes something."""

    def __init__(self, root: Session) -> None:
        self._root = root
        self._turn = Checkpoint("")
        self._turn_lock: BinaryIO | None = None
        self._session_lock: BinaryIO | None = None
        self._questions = 0
        self._told: set[str] = set()
        self._pruned = False
        self._waived = False
        self._jobs: dict[BackgroundJob, Call] = {}
        self._traced: set[Call] = set()
        self._stray: Call | None = None
        self._hearing = asyncio.Lock()
        self._settling: set[asyncio.Future[None]] = set()
        root.subscribe(self._hear)

    def claim(self) -> None:
        """Tell other processes not to prune this session's checkpoints."""
        path = Store(self._root.harness).place("sessions", self._root.id)
        self._session_lock = self._session_lock or hold(path)

    async def close(self) -> None:
        for call in {*self._jobs.values(), self._stray}:
            if call:
                call.end()
                self._settle()
        self._jobs.clear()
        await asyncio.gather(*self._settling)
        for lock in (self._turn_lock, self._session_lock):
            if lock:
                lock.close()

    async def watch(
        self,
        session: Session,
        tool_call: ToolCall,
        effects: Sequence[Effect],
        run: Callable[[], Awaitable[object]],
        how: Literal["declared", "scanned", "traced"],
    ) -> None:
        call = Call(Store(session.harness), self._current_turn(session), tool_call)
        if not is_enabled(self._root):
            await asyncio.to_thread(call.pass_over)
            await run()
            return
        folders = [] if how == "declared" else _folders(session)
        paths = [] if how == "traced" else _written(effects)
        # Or two sessions' edits of one file could not be told apart. A nested call has its turn.
        shared = sorted({crc32(path) % 256 for path in paths if not (folders or _CALL.get())})
        async with in_turn((call.store.place("editing", str(n)) for n in shared), _PATIENCE):
            begun = asyncio.create_task(self._begin(call, folders, paths, traced=how == "traced"))
            await self._run(session, call, begun, run)

    async def _run(
        self,
        session: Session,
        call: Call,
        begun: "asyncio.Task[list[str]]",
        run: Callable[[], Awaitable[object]],
    ) -> None:
        questions, earlier, token = self._questions, _running(session), _CALL.set(call)
        try:
            if gaps := await asyncio.shield(begun):
                await self._require_yes(session, call, gaps[0])
            questions, call.ran = self._questions, True
            await run()
        finally:
            _CALL.reset(token)
            call.stop.set()
            doubt = _QUESTION if self._questions != questions else ""
            await asyncio.shield(self._finish(session, call, begun, doubt, earlier))

    async def hear(self, session: Session, change: Change) -> None:
        """Save what a traced command is about to change. Raising refuses the change."""
        if not is_enabled(self._root):
            return
        call, kind, path = _CALL.get(), change.kind, os.fsencode(change.path)
        async with self._hearing:
            if not call or call.ended or not (call.journal or call.missed):
                call = await self._stray_call(session, call.turn if call and call.journal else None)
            ends = [path, os.fsencode(change.to)] if change.to else [path]
            await self._make_way(call, ends, trees=kind == "move", gone=path * (kind == "create"))
            try:
                if not call.journal:
                    raise HarmlessError("the checkpoints cannot be written")
                work = partial(call.journal.hear, kind, path, os.fsencode(change.to or ""))
                await asyncio.to_thread(work) if call.journal.is_slow(kind, path) else work()
                return
            except (OSError, HarmlessError) as error:
                call.missed, why = True, str(error)
        if kind == "create":  # It has happened, so there is nothing to ask.
            call.store.mark_missed(call.turn.name)
        else:
            await self._require_yes(session, call, why)

    async def _make_way(
        self, call: Call, paths: list[bytes], *, trees: bool, gone: bytes = b""
    ) -> None:
        """What other commands did to these paths must be on record first, and as they left it."""
        for other in self._traced - {call}:
            if other.journal and (theirs := other.journal.give_up(paths, trees=trees)):
                await asyncio.to_thread(other.hand_over, theirs, gone)
        if not self._settling:
            self._traced = {each for each in self._traced if not each.ended}

    async def _stray_call(self, session: Session, turn: Checkpoint | None) -> Call:
        """For a command that no call under way or known job accounts for."""
        if not turn:
            turn = self._current_turn(session) if self._root.busy or not self._stray else self._turn
        if self._stray and self._stray.turn is turn:
            return self._stray
        if self._stray:
            self._stray.end()
        call = self._stray = Call(Store(session.harness), turn, ToolCall("", "run_shell", {}))
        await asyncio.to_thread(call.begin, _folders(session), [], traced=True)
        call.ran = True
        self._traced.add(call)
        await asyncio.to_thread(call.finish, "", True, [], None)
        call.release()
        return call

    async def _require_yes(self, session: Session, call: Call, why: str) -> None:
        if call.refusal:
            raise call.refusal
        if not self._waived:
            self._tell([why])
            try:
                await session.authorise([UNSAVED], call=call.tool_call)
            except HarmlessError as error:
                call.refusal = HarmlessError(f"{why}; {error}")
                raise call.refusal from None
            self._waived = True
        if call.missed:
            call.store.mark_missed(call.turn.name)

    def _current_turn(self, session: Session) -> Checkpoint:
        """A child's work joins its root's latest turn. A command's call is a turn of its own."""
        root = self._root
        in_turn = (root.busy or session is not root) and root.turns
        turn = root.turns[-1].id if in_turn else os.urandom(6).hex()
        if turn != self._turn.turn:
            prompt = (root.turns[-1].prompt or "(no prompt)") if in_turn else "(a command)"
            words = one_line(root.harness.scrub(prompt if root.stored else "(not stored)"))
            name = Store(root.harness).next_name(turn)
            self._turn = Checkpoint(name, root.id, words[:_LONGEST_PROMPT], began=time.time_ns())
            self._told.clear()
            self._pruned = self._waived = False
        return self._turn

    async def _begin(
        self, call: Call, folders: list[bytes], paths: list[bytes], *, traced: bool
    ) -> list[str]:
        if traced:
            self._traced.add(call)
        else:
            async with self._hearing:
                await self._make_way(call, [*folders, *paths], trees=True)
        gaps = await asyncio.to_thread(call.begin, folders, paths, traced=traced)
        if call.lock:
            call.beat()
            with suppress(OSError):  # Only the store's vanishing just now could cause one.
                self.claim()
                if self._root.busy and not self._turn_lock:
                    self._turn_lock = hold(call.store.place("running", call.turn.name))
        return gaps

    async def _finish(
        self,
        session: Session,
        call: Call,
        begun: Awaitable[object],
        doubt: str,
        earlier: set[BackgroundJob],
    ) -> None:
        await begun
        for job in _running(session) - earlier - self._jobs.keys():
            self._jobs[job] = call
            job.when_ended(partial(self._job_ended, job))
        # Any call ends the scan that follows untraced jobs, so each must start it again.
        untraced = any(not each.journal for each in self._jobs.values())
        goes_on = call in self._jobs.values()
        spared = None if self._pruned else list(session.harness.live_sessions)
        self._pruned = True
        folders = _folders(session)
        try:
            async with self._hearing:
                finish = partial(call.finish, doubt, goes_on, folders * untraced, spared)
                self._tell(await asyncio.to_thread(finish))
        finally:
            call.release()
            if call not in self._jobs.values():
                call.end()
                if not goes_on:
                    self._traced.discard(call)
        if (goes_on and call.ended) or (untraced and not self._jobs):
            self._settle()

    def _job_ended(self, job: BackgroundJob) -> None:
        # The last files that a traced job created are heard of just after its end.
        delay = 0.2 if job in self._jobs and self._jobs[job].journal else 0
        asyncio.get_running_loop().call_later(delay, self._forget, job)

    def _forget(self, job: BackgroundJob) -> None:
        call = self._jobs.pop(job, None)
        if call and call not in self._jobs.values() and call.lock and call.lock.closed:
            call.end()
            if call.journal or all(each.journal for each in self._jobs.values()):
                self._settle()

    def _settle(self) -> None:
        """What changes from now on is no job's doing."""
        store = Store(self._root.harness)

        def settle() -> None:
            # The step stays open on a failure, which the next call or command then reports.
            with suppress(OSError, HarmlessError), store.opened() as contents:
                Steps(store, contents).settle()

        future = asyncio.get_running_loop().run_in_executor(None, settle)
        self._settling.add(future)
        future.add_done_callback(self._settling.discard)

    def _hear(self, session: Session, event: Event) -> None:
        if isinstance(event, QuestionAsked):
            self._questions += 1
        elif isinstance(event, TurnEnded) and session is self._root and self._turn_lock:
            self._turn_lock.close()
            self._turn_lock = None

    def _tell(self, gaps: list[str]) -> None:
        for gap in gaps:
            if gap not in self._told:
                self._told.add(gap)
                text = f"No checkpoint was taken: {gap}."
                self._root.emit(Notice(text))


def _running(session: Session) -> set[BackgroundJob]:
    return {job for job in background_jobs(session) if job.running}


def _folders(session: Session) -> list[bytes]:
    folders = workspace_folders(session)
    return list(dict.fromkeys(os.fsencode(os.path.realpath(folder)) for folder in folders))


def _written(effects: Sequence[Effect]) -> list[bytes]:
    """Through a link, a call may change either the link or what it leads to."""
    paths = []
    for effect in effects:
        if isinstance(effect, Write):
            paths.append(effect.path)
            if effect.link:
                folder, name = os.path.split(effect.link)
                paths.append(os.path.join(os.path.realpath(folder), name))
    return list(dict.fromkeys(map(os.fsencode, paths)))
