"""Who hears a session's events, and who answers its questions."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from harmless_hookspecs import (
    NOBODY,
    YES,
    Answer,
    Approval,
    Event,
    Listener,
    Notice,
    Question,
    QuestionAnswered,
    QuestionAsked,
    QuestionWithdrawn,
    replace,
)

from ..config.schema import NotLoaded
from ..journal import current_plugin
from ..plugins.conditions import is_one_of
from ..plugins.registry import Implementation

if TYPE_CHECKING:
    from .session import Session

Settled = Callable[[], Awaitable[bool]]

_NEEDLESS = Answer(YES, by="harmless")
_SLOW_SECONDS = 1.0
_DRAIN_SECONDS = 3.0
_LONGEST_BACKLOG = 100_000


class _Line:
    """A session and its children put one question at a time to the person."""

    def __init__(self) -> None:
        self.turn = asyncio.Lock()
        self.approvals = 0


class Audience:
    def __init__(self, session: "Session") -> None:
        self._session = session
        self._hooks = session.harness.hooks
        self._parent: Audience | None = session.parent.audience if session.parent else None
        self._line: _Line = self._parent._line if self._parent else _Line()
        self._observers: dict[type, list[Implementation]] = {}
        self._listeners: list[tuple[str, Listener]] = []
        self._unheard: deque[Notice] = deque(maxlen=100)
        self._backlogs: dict[Implementation, deque[Event]] = {}
        self._workers: set[asyncio.Task[None]] = set()

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        """The first listener is also given the notices from before it came."""
        entry = current_plugin.get(), listener
        self._listeners.append(entry)
        while self._unheard:
            listener(self._session, self._unheard.popleft())
        return lambda: self._listeners.remove(entry)

    def emit(self, event: Event) -> None:
        if isinstance(event, Notice):
            event = replace(event, text=self._session.harness.scrub(event.text))
            if not self._listeners and not self._parent:
                self._unheard.append(event)
        audience: Audience | None = self
        while audience:
            for plugin, listener in tuple(audience._listeners):
                self._tell(plugin, listener, self._session, event)
            audience = audience._parent
        arguments = {"session": self._session, "event": event}
        for found in self._observers_of(type(event)):
            if found.hook.when and not self._hooks.matters(found.hook.when, arguments):
                continue
            if found.hook.is_async:
                self._queue(found, event)
            else:
                # An import is not the observer's time.
                with suppress(NotLoaded):
                    found.find()
                    self._tell(found.plugin_name, found, arguments)

    async def ask(self, question: Question, is_settled: Settled | None = None) -> Answer:
        """`is_settled` says if the answer to an earlier question has made this one needless."""
        arguments = {"session": self._session, "question": question}
        changed = await self._hooks.chained(
            "before_question", "question", arguments, Question, "report"
        )
        question = replace(changed, person_only=changed.person_only or question.person_only)
        answer = await self._ask_plugins(question) or await self._ask_person(question, is_settled)
        if answer is _NEEDLESS:
            return answer
        self.emit(
            QuestionAnswered(question, replace(answer, text="") if question.secret else answer)
        )
        return answer

    async def drain(self) -> None:
        """Give the observers that lag a last moment to catch up."""
        if self._workers:
            _, late = await asyncio.wait(self._workers, timeout=_DRAIN_SECONDS)
            for worker in late:
                self._session.harness.journal.write("on_event was cut short", worker.get_name())
                worker.cancel()

    async def _ask_plugins(self, question: Question) -> Answer | None:
        if question.person_only:
            return None
        arguments = {"session": self._session, "question": question}
        found = await self._hooks.answers(
            "answer_question", arguments, Answer, "report", first=True
        )
        return replace(found[0][1], by=found[0][0]) if found else None

    async def _ask_person(self, question: Question, is_settled: Settled | None) -> Answer:
        session: Session | None = self._session
        while session and not session.answerer:
            session = session.parent
        if not (session and (answerer := session.answerer)):
            return NOBODY
        line = self._line
        while True:
            known = line.approvals
            async with line.turn:
                if known == line.approvals or question.person_only or not is_settled:
                    self.emit(QuestionAsked(question))
                    try:
                        answer = await answerer(self._session, question)
                    except BaseException:
                        self.emit(QuestionWithdrawn(question))
                        raise
                    line.approvals += isinstance(question, Approval) and answer.accepted
                    return answer
            # Out of the line, since a guard may have a question of its own.
            if await is_settled():
                return _NEEDLESS

    def _observers_of(self, kind: type) -> list[Implementation]:
        """Worked out once for each class, since every token is an event."""
        if kind not in self._observers:
            self._observers[kind] = [
                found
                for found in self._hooks.implementations("on_event")
                if not found.hook.when
                or any(not c.event or is_one_of(kind, c.event) for c in found.hook.when)
            ]
        return self._observers[kind]

    def _tell(self, plugin: str, call: Callable[..., object], *arguments: object) -> None:
        token, started = current_plugin.set(plugin), time.perf_counter()
        try:
            call(*arguments)
        except (Exception, SystemExit) as error:
            self._hooks.report(plugin, "on_event", error)
        finally:
            current_plugin.reset(token)
        self._hooks.charge(plugin, seconds := time.perf_counter() - started)
        if seconds > _SLOW_SECONDS:
            self._session.harness.journal.write(f"on_event took {seconds:.1f} s", plugin)
            self._session.harness.warn(
                f"Plugin {plugin!r} is slow in on_event, which delays turns."
            )

    def _queue(self, found: Implementation, event: Event) -> None:
        if found not in self._backlogs:
            self._backlogs[found] = deque(maxlen=_LONGEST_BACKLOG)
            worker = asyncio.create_task(self._work_through(found), name=found.plugin_name)
            self._workers.add(worker)
            worker.add_done_callback(self._workers.discard)
        self._backlogs[found].append(event)

    async def _work_through(self, found: Implementation) -> None:
        backlog = self._backlogs[found]
        try:
            while backlog:
                arguments = {"session": self._session, "event": backlog.popleft()}
                await self._hooks.call(found, arguments, object, "report", due=True)
        finally:
            del self._backlogs[found]
