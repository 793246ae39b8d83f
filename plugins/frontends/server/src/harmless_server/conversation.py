"""One open session, as its clients have it. Its work goes on whether or not any is connected."""

import asyncio
import os
import time
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from harmless_hookspecs import (
    NOBODY,
    Answer,
    Event,
    HarmlessError,
    HistoryChanged,
    MessageAdded,
    ModelChanged,
    Note,
    Notice,
    Output,
    Question,
    QuestionAnswered,
    QuestionAsked,
    QuestionWithdrawn,
    ReasoningDelta,
    Reply,
    RequestStarted,
    Retrying,
    Session,
    TextDelta,
    ToolEnded,
    ToolStarted,
    TurnEnded,
    TurnResult,
    TurnStarted,
    Value,
    shown_mode,
)

from .feed import Feed
from .models import Refused, Snapshot, Status, child_field, event_data, plain, shown

Job = asyncio.Task[TurnResult]

ABORTED = TurnResult("aborted", error="Interrupted.", exit_code=130)
_ASIDES_KEPT = 30


class Waiting(Value, frozen=True):
    question: Question
    event: dict[str, Any]
    reply: asyncio.Future[Answer]


class Questions:
    def __init__(self, publish: Callable[[dict[str, Any]], None]) -> None:
        self.waiting: dict[str, Waiting] = {}
        self._publish = publish

    async def ask(self, asker: Session, question: Question) -> Answer:
        # Not a counter: an answer that comes late must never fit a later question.
        key = os.urandom(8).hex()
        about = {"id": key, "question": plain(question), **child_field(asker)}
        waiting = Waiting(question, {"type": "question_asked", **about}, asyncio.Future())
        self.waiting[key] = waiting
        self._publish(waiting.event)
        ending: dict[str, Any] = {"type": "question_withdrawn"}
        try:
            answer = await waiting.reply
            shown = plain(answer) | ({"text": ""} if question.secret else {})
            ending = {"type": "question_answered", "answer": shown}
            return answer
        finally:
            del self.waiting[key]
            self._publish(ending | about)

    def answer(self, key: str, choice: str | None, text: str) -> None:
        waiting = self.waiting.get(key)
        if waiting is None or waiting.reply.done():
            raise Refused(409, "That question is not waiting. It was answered or withdrawn.")
        choices = {offered.key: offered for offered in waiting.question.choices}
        if choices and choice not in choices:
            raise Refused(400, f"Give one of these as `choice`: {', '.join(choices)}.")
        if not choices and choice is not None:
            raise Refused(400, "This question has no choices. Give `text`.")
        waiting.reply.set_result(Answer(None if choice is None else choices[choice], text))

    def give_up(self) -> None:
        for waiting in self.waiting.values():
            if not waiting.reply.done():
                waiting.reply.set_result(NOBODY)


class Conversation:
    def __init__(self, session: Session, profile: str | None) -> None:
        self.session, self.profile = session, profile
        self.feed = Feed()
        self.questions = Questions(self.feed.publish)
        self.last_used = time.monotonic()
        self.has_worked = False
        self._jobs: dict[Job, bool] = {}
        """What clients have started, and whether each is a command."""
        self._model: str | None = None
        self._model_lookup: asyncio.Task[None] | None = None
        self._status: Status | None = None
        # What a client that joins late needs, and the transcript does not have.
        self._partial: dict[str, list[str]] = {"text": [], "reasoning": []}
        self._running: set[str] = set()
        self._asides: deque[dict[str, Any]] = deque(maxlen=_ASIDES_KEPT)
        session.answerer = self._ask
        session.subscribe(self._hear)

    @property
    def in_turn(self) -> bool:
        return self.session.busy or not all(self._jobs.values())

    @property
    def busy(self) -> bool:
        return self.session.busy or bool(self._jobs)

    def status(self) -> Status:
        mode = shown_mode(self.session)
        return Status(
            session=self.session.id,
            profile=self.profile,
            title=self.session.title,
            model=self._model,
            busy=self.busy,
            in_turn=self.in_turn,
            usage=self.session.usage,
            mode=mode.name if mode else None,
            grants=list(mode.grants) if mode else [],
        )

    def snapshot(self) -> Snapshot:
        """All that the events so far add up to."""
        return Snapshot(
            **dict(self.status()),
            messages=[shown(self.session.harness, m) for m in self.session.transcript],
            partial={kind: "".join(pieces) for kind, pieces in self._partial.items()},
            running=sorted(self._running),
            questions=[waiting.event for waiting in self.questions.waiting.values()],
            asides=list(self._asides),
            last_event_id=self.feed.last_id,
        )

    def aside(self, event: dict[str, Any]) -> None:
        """Publish what is no part of the transcript, but should still show after a reload."""
        self._asides.append(event | {"at": len(self.session.transcript)})
        self.feed.publish(event)

    def report_status(self) -> None:
        if (status := self.status()) != self._status:
            self._status = status
            self.feed.publish({"type": "status", **dict(status)})

    async def learn_model(self) -> None:
        with suppress(HarmlessError):  # With no model set up, the first turn says what to do.
            self._model = str(await self.session.model())
        self.report_status()

    def look_up_model(self) -> None:
        self._model_lookup = asyncio.create_task(self.learn_model())

    def start(self, work: Coroutine[Any, Any, TurnResult], *, is_command: bool) -> Job:
        def ended(job: Job) -> None:
            work.close()  # It never began, if the job was cancelled at once.
            del self._jobs[job]
            self.last_used = time.monotonic()
            self.report_status()
            self.feed.wake()

        job = asyncio.create_task(self._guarded(work))
        self._jobs[job], self.has_worked = is_command, True
        job.add_done_callback(ended)
        self.report_status()
        return job

    def abort(self) -> None:
        for job, is_command in self._jobs.items():
            if is_command or not self.session.busy:
                job.cancel()
        self.session.abort()

    async def close(self) -> None:
        try:
            self.abort()
            if tasks := [task for task in (*self._jobs, self._model_lookup) if task]:
                await asyncio.wait(tasks, timeout=15)
            await self.session.close()
        finally:
            self.feed.close()

    async def _guarded(self, work: Coroutine[Any, Any, TurnResult]) -> TurnResult:
        try:
            return await work
        except Exception as error:
            text = self.session.harness.hooks.explain(error)
            code = error.exit_code if isinstance(error, HarmlessError) else 1
        self.session.emit(Notice(text, "error"))
        return TurnResult("failed", error=text, exit_code=code)

    def _hear(self, speaker: Session, event: Event) -> None:
        match event:
            case QuestionAsked() | QuestionWithdrawn() | MessageAdded(Note()):
                return
            case QuestionAnswered(_, answer) if answer.by in ("person", "nobody"):
                return  # `Questions` publishes these, with an id.
        is_own = speaker is self.session
        if is_own:
            self._follow(event)
        failed = is_own and isinstance(event, TurnEnded) and event.result.outcome != "done"
        publish = self.aside if failed or isinstance(event, Notice | Output) else self.feed.publish
        publish(event_data(speaker, event))
        if is_own and isinstance(event, HistoryChanged) and event.cause == "rewind":
            self._asides.clear()
            self.feed.publish({"type": "snapshot", **dict(self.snapshot())})
        elif is_own and isinstance(event, TurnStarted | TurnEnded):
            self.last_used, self.has_worked = time.monotonic(), True
            self.report_status()

    async def _ask(self, asker: Session, question: Question) -> Answer:
        try:
            return await self.questions.ask(asker, question)
        finally:  # An answer may change the mode or the grants, once the plugins have heard it.
            asyncio.get_running_loop().call_soon(self.report_status)

    def _follow(self, event: Event) -> None:
        match event:
            case TextDelta(text):
                self._partial["text"].append(text)
            case ReasoningDelta(text):
                self._partial["reasoning"].append(text)
            case MessageAdded(Reply()) | Retrying() | RequestStarted() | TurnEnded():
                self._partial = {"text": [], "reasoning": []}
            case ToolStarted(call):
                self._running.add(call.id)
            case ToolEnded(call):
                self._running.discard(call.id)
            case ModelChanged():
                self.look_up_model()
