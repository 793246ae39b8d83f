"""The turn: ask the model, run its calls, and again until it has no more."""

import asyncio
import os
from datetime import UTC, datetime
from itertools import count
from typing import TYPE_CHECKING

from harmless_hookspecs import (
    HarmlessError,
    LimitReached,
    Note,
    Reply,
    ToolCall,
    TurnEnded,
    TurnResult,
    TurnStarted,
    Usage,
    UserMessage,
    replace,
)

from ..commands import hinted
from ..config.core import CoreSettings
from ..sessions.entries import TurnStart
from .calls import run_calls
from .cuts import Cuts
from .requests import step_request

if TYPE_CHECKING:
    from ..sessions.session import Session

ABORTED = TurnResult("aborted", error="Interrupted.", exit_code=130)


class Turn:
    def __init__(self, session: "Session") -> None:
        self.id = os.urandom(6).hex()
        self.text = ""
        self.steps = 0
        self.usage = Usage(cost=0)
        self.unapproved: list[ToolCall] = []
        self.denied: list[ToolCall] = []
        self._session = session
        self._cuts = Cuts()
        self._aborted = False
        self._cancellable: asyncio.Task[object] | None = None

    def abort(self) -> None:
        self._aborted = True
        # Not at once: a listener may call this from within the turn's own task.
        asyncio.get_running_loop().call_soon(self._cancel)

    def stop_if_aborted(self) -> None:
        """For an abort whose cancellation has not landed yet, or that a plugin swallowed."""
        if self._aborted:
            self._cancellable = None
            raise asyncio.CancelledError

    def _cancel(self) -> None:
        """Only once, so that a second abort cannot cut the clean-up short."""
        task, self._cancellable = self._cancellable, None
        if task:
            task.cancel()

    async def run(self, message: UserMessage | None) -> TurnResult:
        self._cancellable = asyncio.current_task()
        self._session.emit(TurnStarted(self.id))
        try:
            with self._session.harness.hooks.blaming(None, "a turn", OSError):
                await self._begin(message)
                await self._take_steps()
        except asyncio.CancelledError:
            return ABORTED
        except HarmlessError as error:
            outcome = TurnResult("limit" if isinstance(error, LimitReached) else "failed")
            harness = self._session.harness
            text = harness.scrub(hinted(error, harness.hint))
            return replace(outcome, error=text, exit_code=error.exit_code)
        return TurnResult("done", exit_code=4 if self.unapproved else 0)

    async def _begin(self, message: UserMessage | None) -> None:
        session = self._session
        await session.context.settle_model()
        # The mark comes first, so that a rewind also drops what plugins do about the prompt.
        session.log.append(TurnStart(self.id, f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"))
        message = await session.driver.admit(message) if message else None
        session.mailbox.collect()
        session.mailbox.deliver()
        session.refresh()
        try:
            await session.context.update()
        finally:
            if message:
                session.record(message)

    async def _take_steps(self) -> None:
        session = self._session
        most_steps = session.harness.settings(CoreSettings).max_steps
        for step in count():
            self.stop_if_aborted()
            if step == most_steps:
                raise LimitReached(f"Stopped at the step limit of {step}. Resume to go on.")
            session.mailbox.collect()
            session.mailbox.deliver()
            session.mailbox.wants_reply = False
            reply = await step_request(session)
            self.steps += 1
            text = self._cuts.whole_text(reply)
            self.text = text if text.strip() else self.text
            session.record(reply)
            await run_calls(session, reply)
            if reply.stop == "refusal":
                raise HarmlessError(
                    f"The model {reply.model} refused, and may go on refusing while this turn is "
                    "in the conversation. Rewind to before it and reword it, or change the model."
                )
            if note := self._cuts.follow_up(reply):
                session.record(note)
            elif not (reply.calls or reply.stop == "pause"):
                whole = replace(reply, text=text) if reply.text.strip() else reply
                if not await self._goes_on(whole):
                    return

    async def _goes_on(self, reply: Reply) -> bool:
        session, waiting = self._session, self._session.driver.waiting
        if (meant := waiting.meant(reply, self.steps)) is not reply:
            self.text = meant.text
        session.mailbox.collect()
        await waiting.hold(reply, self.steps)
        if not session.mailbox.wants_reply:
            refused = (*self.denied, *self.unapproved)
            arguments = {"session": session, "reply": meant, "refused": refused}
            hooks, notes = session.harness.hooks, list[str]()
            for found in hooks.implementations("before_stop"):
                given = arguments | {"going_on": bool(notes) or session.mailbox.wants_reply}
                if (text := await hooks.call(found, given, str, "expected")) is not None:
                    notes.append(text)
            for text in notes:
                session.mailbox.put(Note(text), wake=True)
        return session.mailbox.wants_reply

    def finish(self, result: TurnResult) -> TurnResult:
        session = self._session
        result = replace(
            result,
            text=self.text,
            steps=self.steps,
            usage=self.usage,
            unapproved=tuple(self.unapproved),
            denied=tuple(self.denied),
            unsent=session.mailbox.take_steering(),
        )
        session.mailbox.wants_reply = False
        try:
            session.mailbox.try_to_deliver()
            session.harness.store.save_summary(session.log)
        finally:
            session.emit(TurnEnded(self.id, result))
        return result
