"""When turns start and stop: one at a time, on a prompt or when something wakes the session."""

import asyncio
from typing import TYPE_CHECKING

from harmless_hookspecs import HarmlessError, Notice, TurnResult, UserMessage

from ..turn.loop import ABORTED, Turn
from ..turn.waiting import Waiting
from .slash import refuse_command

if TYPE_CHECKING:
    from .session import Session

_MASKED = "Your message holds what looks like a secret. The model gets it masked."


class Driver:
    def __init__(self, session: "Session") -> None:
        self.turn: Turn | None = None
        self.waiting = Waiting(session)
        self._session = session
        self._one_turn = asyncio.Lock()
        self._task: asyncio.Task[TurnResult] | None = None
        self._waker: asyncio.Task[None] | None = None
        self._next_look: asyncio.TimerHandle | None = None
        self._stopped = False

    async def run(self, message: UserMessage | None) -> TurnResult:
        async with self._one_turn:
            if self._stopped:
                raise HarmlessError(f"Session {self._session.id} is closed. Resume it first.")
            if message is None and not self._session.mailbox.wants_reply:
                return ABORTED  # The turn that came between has seen what woke the session.
            self.waiting = Waiting(self._session)
            turn = self.turn = Turn(self._session)
            task = self._task = asyncio.create_task(self._take(turn, message))
            try:
                return await asyncio.shield(task)
            except asyncio.CancelledError:
                self.abort()
                await asyncio.wait([task])
                raise

    async def admit(self, message: UserMessage) -> UserMessage:
        arguments = {"session": self._session, "message": message}
        hooks = self._session.harness.hooks
        admitted: UserMessage = await hooks.chained(
            "before_prompt", "message", arguments, UserMessage
        )
        typed = message.source == "user" and not self._session.parent
        if typed:
            await refuse_command(self._session, message.text, admitted.text)
        if typed and self._session.harness.scrub(admitted.text) != admitted.text:
            self._session.emit(Notice(_MASKED))
        return admitted

    def attend(self) -> None:
        """See to the mailbox now, unless a turn will at its next safe point."""
        self.waiting.stir()
        if self.turn or self._stopped:
            return
        if not self._session.mailbox.wants_reply:
            self._session.mailbox.try_to_deliver()
        elif self._waker is None or self._waker.done():
            self._waker = asyncio.create_task(self._wake())

    def watch_inbox(self) -> None:
        """On each whole second, so that one wake-up of the process serves all its sessions."""
        if not self._stopped:
            loop = asyncio.get_running_loop()
            self._next_look = loop.call_at(int(loop.time() + 1.001), self._look)

    def abort(self) -> None:
        for child in self._session.children():
            child.abort()
        if self.turn:
            self.turn.abort()

    async def stop(self) -> None:
        self._stopped = True
        if self._next_look:
            self._next_look.cancel()
        self.abort()
        if tasks := [task for task in (self._task, self._waker) if task]:
            await asyncio.wait(tasks)
        self._session.mailbox.try_to_deliver()

    def _look(self) -> None:
        session = self._session
        self.watch_inbox()
        try:
            session.check_inbox()
        except (OSError, HarmlessError) as error:
            session.notify_once(Notice(f"A message stays in this session's inbox: {error}"))

    async def _take(self, turn: Turn, message: UserMessage | None) -> TurnResult:
        try:
            result = await turn.run(message)
        except BaseException as error:
            self.turn = None
            turn.finish(TurnResult("failed", error=f"Unexpected {error!r}", exit_code=1))
            raise
        self.turn = None
        return turn.finish(result)

    async def _wake(self) -> None:
        try:
            while self._session.mailbox.wants_reply and not self._stopped:
                await self.run(None)
        except Exception as error:
            self._session.emit(Notice(self._session.harness.hooks.explain(error), "error"))
