"""One live session as the user has it: its view, its questions and what waits to be sent."""

import asyncio
import time
from collections import deque
from collections.abc import Coroutine
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harmless_hookspecs import (
    YES,
    Answer,
    Event,
    Harness,
    HistoryChanged,
    MessageAdded,
    ModelChanged,
    Notice,
    OpenSession,
    Output,
    Question,
    QuestionAnswered,
    QuestionAsked,
    Reply,
    Run,
    Session,
    ToolEnded,
    ToolProgress,
    ToolStarted,
    TurnEnded,
    TurnStarted,
    UserMessage,
    one_line,
)

from .asking import Asking
from .history import History
from .outbox import Outbox
from .sending import attaching, is_typed_command, typed_command
from .settings import TuiSettings
from .status import Status

if TYPE_CHECKING:
    from .tab_manager import TabManager
    from .view import Transcript

_LONG_TURN_SECONDS = 15
_WRITES_KEPT = 2000


class Tab:
    def __init__(self, manager: "TabManager", session: Session) -> None:
        self.manager, self.session = manager, session
        self.status = Status(session)
        self.history = History(session.harness)
        self.outbox = Outbox(self)
        self.draft = ""
        """Kept here while another session is shown."""
        self.jobs: dict[asyncio.Task[None], str] = {}
        """The commands that are running, with their labels."""
        self.began = time.monotonic()
        self.unseen = False
        """A turn ended while another session was shown."""
        self.chose_model = False
        self.commands: dict[str, Session] = {}
        """By call id, whose shell commands are waited for."""
        self._questions: list[Asking] = []
        self._missed: deque[str] = deque(maxlen=_WRITES_KEPT)
        self._held: deque[str] = deque()
        self._passed_over: Asking | None = None
        """A turn began while it waited, and its reply must not be hidden."""
        self._watching = False
        self._echoed = ""
        session.answerer = self._answer

    @cached_property
    def view(self) -> "Transcript":
        from .view import Transcript  # noqa: PLC0415

        display, settings = self.manager.display, self.session.harness.settings(TuiSettings)
        view = Transcript(
            self.session,
            self._write,
            display.width,
            colour=display.colour,
            ascii_only=display.ascii_only,
        )
        for name in ("reasoning", "verbose", "trace"):
            setattr(view.options, name, getattr(settings, name))
        return view

    @property
    def shown(self) -> bool:
        return self.manager.tab is self

    @property
    def busy(self) -> bool:
        return self.session.busy or self.outbox.sending or bool(self.jobs)

    @property
    def asking(self) -> Asking | None:
        return next((asking for asking in self._questions if not asking.reply.done()), None)

    @property
    def name(self) -> str:
        return name_of(self.session)

    def live(self, height: int) -> list[str]:
        return self.view.live(height) if self._watching and height > 0 else []

    def watch(self, *, replay: bool = True) -> None:
        """Start to show the session. It waits for this so that the prompt can come first."""
        if not self._watching:
            self._watching = True
            if replay and self.session.transcript:
                self.view.replay(last_turns=5)
            self.session.subscribe(self._hear)

    def catch_up(self) -> None:
        """Write what happened while another session was shown."""
        self.unseen = False
        if not self._watching:
            self.watch()
        elif self._missed:
            if len(self._missed) == _WRITES_KEPT:
                self.manager.display.say(
                    "Only the latest output follows. /dashboard has all of it."
                )
            for text in self._missed:
                self.manager.display.write(text)
            self._missed.clear()
        elif not self.busy:
            self.view.replay(last_turns=1)

    def say(self, text: str, code: str = "2") -> None:
        styled = self.manager.display.styled
        if self._watching and not self.session.busy:
            self.view.flush()
        self._write("".join(styled(line, code) + "\n" for line in text.split("\n")))

    def echo(self, typed: str) -> None:
        self._echoed = typed
        if not self.manager.display.has_echoed(typed):
            self.say(f"\n\u203a {self.session.harness.scrub(typed)}", "1")

    def print(self, text: str) -> None:
        self.view.hear(self.session, Output(text))

    def complain(self, text: str) -> None:
        self.view.hear(self.session, Notice(self.session.harness.scrub(text), "error"))

    def start(self, label: str, work: Coroutine[Any, Any, object]) -> None:
        """Run a command, which may be long, ask questions and be cancelled."""
        if not self.busy:
            self.began = time.monotonic()
        job = self.manager.spawn(work, self)
        self.jobs[job] = label
        job.add_done_callback(self._job_ended)
        self.manager.display.changed()

    def interrupt(self) -> None:
        """Stop what the user is looking at: a question's asker, else a command, else the turn."""
        asking = self.asking
        # With no turn running, a question comes from a command, even if another task asks it.
        of_command = not asking or not (asking.asker or self.session.busy)
        asker = asking.asker if asking else None
        jobs = [job for job in self.jobs if of_command or job is asker]
        for job in jobs:
            job.cancel()
        if not jobs:
            self.outbox.abort()
        elif any(self.jobs.get(job) for job in jobs) and not self.session.busy:
            self.give_back(*self.outbox.take_back())

    async def stop_waiting(self) -> None:
        for session in set(self.commands.values()):
            await session.harness.hooks.collect("send_to_background", session=session)

    def give_back(self, *texts: str) -> None:
        """Put text in the input, ahead of what is there."""
        holder = self.manager.display if self.shown else self
        if any(texts):
            holder.draft = "\n".join(filter(None, [*texts, holder.draft]))

    async def ask(
        self, question: Question, *, quietly: bool = False, listed: bool = False
    ) -> Answer:
        task = asyncio.current_task()
        asking = Asking(question, task if task in self.jobs else None, quietly, listed)
        asking.of_command = bool(asking.asker or (self.jobs and not self.session.busy))
        if not quietly:
            asking.reminder = self.view.question(question)
        if not (asking.asker and self.shown):
            self.manager.alert(self, "Harmless needs your answer")
        self._questions.append(asking)
        self.manager.display.changed()
        try:
            answer = await asking.reply
        finally:
            self._questions.remove(asking)
            self._release()
            self.manager.display.changed()
        if not quietly:
            self.view.answered(question, Answer() if question.secret else answer)
        return answer

    async def measure(self) -> None:
        await self.status.measure()
        await self.status.poll()
        self.manager.display.changed()

    async def _answer(self, asker: Session, question: Question) -> Answer:
        is_typed = await is_typed_command(asker, question)
        return Answer(YES) if is_typed else await self.ask(question)

    def _write(self, text: str) -> None:
        self._held.append(text)
        # What other agents do must not come between a question and its choices.
        if self.asking in (None, self._passed_over) or self.jobs:
            self._release()

    def _release(self) -> None:
        write = self.manager.display.write if self.shown else self._missed.append
        while self._held:
            write(self._held.popleft())

    def _hear(self, speaker: Session, event: Event) -> None:
        if isinstance(event, TurnStarted) and speaker is self.session and (asking := self.asking):
            self._passed_over, asking.reminder = asking, asking.reminder or asking.question.text
        if not self._shown_already(event):
            self.view.hear(speaker, event, of_users_command=typed_command.get() is not None)
        match event:
            case ToolStarted(call, effects) if any(isinstance(each, Run) for each in effects):
                self.commands[call.id] = speaker
            case ToolProgress(call_id):
                self.commands[call_id] = speaker
            case ToolEnded(call):
                self.commands.pop(call.id, None)
        if isinstance(event, OpenSession):
            # As a job, so that what is typed meanwhile waits to see where it belongs.
            self.start("", self.manager.open(event, self))
        elif speaker is self.session:
            self._follow(event)
        if self.shown or isinstance(event, TurnStarted | TurnEnded):
            self.manager.display.changed()

    def _shown_already(self, event: Event) -> bool:
        if isinstance(event, MessageAdded) and isinstance(event.message, UserMessage):
            echoed, self._echoed = self._echoed, ""
            if event.message.text == echoed:  # A command such as a skill's sent itself as a prompt.
                return True
            return self.shown and self.manager.display.has_echoed(event.message.text)
        of_call = ToolStarted | ToolEnded | QuestionAsked | QuestionAnswered
        return isinstance(event, of_call) and attaching.get()

    def _follow(self, event: Event) -> None:
        self.outbox.hear(event)
        if isinstance(event, TurnStarted):
            self.began = time.monotonic()
        elif isinstance(event, TurnEnded):
            self.unseen = not self.shown
            long = time.monotonic() - self.began > _LONG_TURN_SECONDS
            if event.result.outcome != "aborted" and (long or self.unseen):
                self.manager.alert(self, "Harmless has finished")
        self.chose_model |= isinstance(event, ModelChanged)
        replied = isinstance(event, MessageAdded) and isinstance(event.message, Reply)
        if replied or isinstance(event, TurnEnded | ModelChanged | HistoryChanged):
            self.manager.spawn(self.measure(), self)

    def _job_ended(self, job: asyncio.Task[None]) -> None:
        label = self.jobs.pop(job)
        if self not in self.manager.tabs:
            return
        if job.cancelled() and label:
            self.say("Cancelled.")
        self.manager.spawn(self.measure(), self)
        self.outbox.advance()
        self.manager.display.changed()


def name_of(session: Session, longest: int | None = None) -> str:
    first = session.turns[0].prompt[:1000] if session.turns else ""
    return one_line(session.title or first, longest) or "New session"


def place_of(harness: Harness) -> str:
    if not harness.has_project:
        return "chat"
    project, home = harness.project, Path.home()
    return str("~" / project.relative_to(home) if project.is_relative_to(home) else project)
