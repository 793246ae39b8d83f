"""A live session. Its public members are described in `harmless_hookspecs.Session`."""

import asyncio
import os
import shutil
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from harmless_hookspecs import (
    Answer,
    Answerer,
    Effect,
    Effort,
    Event,
    Files,
    HarmlessError,
    HistoryChanged,
    Image,
    Listener,
    Message,
    MessageAdded,
    Model,
    ModelChanged,
    Note,
    Notice,
    Opening,
    PromptPart,
    Question,
    Reply,
    Request,
    Restrictions,
    Spend,
    StateKey,
    Tool,
    ToolCall,
    ToolError,
    ToolProgress,
    ToolResult,
    Turn,
    TurnResult,
    Usage,
    UserMessage,
    Verdict,
    is_inside,
    replace,
)

from ..config.core import CoreSettings
from ..turn.context import Context
from ..turn.execution import CALL_UNDER_WAY
from ..turn.gate import Gate
from ..turn.requests import side_request
from ..turn.room import Room
from ..turn.spending import Budget, charge_spend
from .audience import Audience
from .driver import Driver
from .entries import Compaction, Rewind
from .files import DiskFiles, LentFiles
from .following import follow_project
from .log import Log
from .mailbox import Mailbox
from .recovery import recover
from .slash import run_line
from .state import CWD, EFFORT, MODEL, TITLE, TOOLS, Slot

if TYPE_CHECKING:
    from ..harness import Harness

T = TypeVar("T")

# The system can open none deeper, and the time that guards take grows with the square of the depth.
_DEEPEST_PATH = 2048


class Session:
    def __init__(
        self,
        harness: "Harness",
        log: Log,
        parent: "Session | None" = None,
        budget: Budget | None = None,
    ) -> None:
        self.harness, self.log, self.parent = harness, log, parent
        self.id, self.folder, self.history = log.folder.name, log.folder, log.history
        self.budget = budget or Budget(harness.settings(CoreSettings).budget)
        self.transient: dict[str, Any] = {}
        self.places: dict[str, Path] = {}
        self.answerer: Answerer | None = None
        self.audience: Audience = Audience(self)
        self.mailbox = Mailbox(log, self.record, lambda text: self.emit(Notice(text)))
        self.context, self.room = Context(self), Room(self)
        self.gate, self.driver = Gate(self), Driver(self)
        self.files: Files = DiskFiles(self.gate.may_read)
        self._closing: asyncio.Task[None] | None = None
        self._noticed: set[Notice] = set()
        self._loop, self._thread = asyncio.get_running_loop(), threading.get_ident()

    async def open(self, how: Opening) -> Self:
        self.harness.live_sessions[self.id] = self
        try:
            for warning in [] if self.parent else list(self.harness.warnings):
                self.emit(Notice(warning))
            if how == "resume":
                recover(self)
            follow_project(self)
            await self.harness.hooks.collect("learn_secrets", harness=self.harness, opening=True)
            await self.harness.hooks.collect("session_opened", session=self, how=how)
        except BaseException:
            await self.close()
            raise
        self.driver.watch_inbox()
        return self

    async def close(self) -> None:
        # Shielded, so that an interrupt cannot leave what the session owns running.
        self._closing = self._closing or asyncio.create_task(self._close())
        await asyncio.shield(self._closing)

    async def _close(self) -> None:
        try:
            await self.driver.stop()
            for child in self.children():
                await child.close()
            await self.harness.hooks.answers("session_closing", {"session": self}, object, "report")
            await self.audience.drain()
            if self.stored and (self.history.has_spoken or (self.folder / "inbox").exists()):
                self.harness.store.save_summary(self.log)
            elif not self.log.damaged:
                shutil.rmtree(self.folder, ignore_errors=True)
        finally:
            self.log.close()
            del self.harness.live_sessions[self.id]

    @property
    def stored(self) -> bool:
        return self.log.stored

    @property
    def title(self) -> str:
        return self.state(TITLE).get()

    @title.setter
    def title(self, title: str) -> None:
        self.state(TITLE).set(self.harness.scrub(title))
        self.harness.store.save_summary(self.log)

    @property
    def cwd(self) -> Path:
        return Path(moved) if (moved := self.state(CWD).get()) else self.harness.project

    @property
    def effort(self) -> Effort | None:
        return self.state(EFFORT).get() or self.harness.settings(CoreSettings).effort

    @property
    def messages(self) -> Sequence[Message]:
        return self.history.messages

    @property
    def transcript(self) -> Sequence[Message]:
        return self.history.transcript

    @property
    def turns(self) -> Sequence[Turn]:
        return self.history.turns

    @property
    def usage(self) -> Usage:
        return self.history.usage

    @property
    def spending(self) -> Sequence[Spend]:
        return self.history.spending

    @property
    def busy(self) -> bool:
        return self.driver.turn is not None

    @property
    def result_room(self) -> int:
        return self.room.size

    def children(self) -> "list[Session]":
        return [other for other in self.harness.live_sessions.values() if other.parent is self]

    def resolve(self, path: str | Path, *, links: bool = True) -> Path:
        written = self.absolute(path)
        return Path(os.path.realpath(written) if links else written)

    def absolute(self, path: str | Path) -> str:
        if os.fspath(path).count("/") > _DEEPEST_PATH:
            raise ToolError(f"a path has at most {_DEEPEST_PATH:,} parts. Check the path.")
        name, colon, rest = os.fspath(path).partition(":")
        if not colon or name not in self.places:
            return os.path.join(self.cwd, os.path.expanduser(path))
        written = os.path.join(self.places[name], rest.lstrip("/"))
        if not is_inside(os.path.realpath(written), [self.places[name]]):
            raise ToolError(f"{path} leads out of {self.places[name]}. Name a path inside it.")
        return written

    def move(self, cwd: Path) -> None:
        if not (folder := self.resolve(cwd)).is_dir():
            raise HarmlessError(f"The session cannot move to {folder}, which is not a folder.")
        self.state(CWD).set(str(folder))
        self.refresh()

    def state(self, key: StateKey[T]) -> Slot[T]:
        return Slot(self, key)

    async def model(self) -> Model:
        model = await self.harness.find_model(self.state(MODEL).get())
        self.room.window = model.info.context_window
        return model

    async def use(self, model: str | None = None, effort: Effort | None = None) -> None:
        if effort:
            self.harness.config.schema.check(("effort",), effort)
        if model:
            self.state(MODEL).set(str(await self.harness.find_model(model)))
        if effort:
            self.state(EFFORT).set(effort)
        self.refresh()
        self.emit(ModelChanged())

    async def tools(self) -> Mapping[str, Tool]:
        return await self.context.toolbox.current()

    def refresh(self) -> None:
        self.context.expire()

    async def prompt(self, text: str, images: Sequence[Image] = ()) -> TurnResult:
        return await self.driver.run(UserMessage(text, tuple(images)))

    async def steer(self, text: str) -> Callable[[], None]:
        message = await self.driver.admit(UserMessage(text))
        self.mailbox.put(message, wake=True)
        self.driver.attend()
        return partial(self._on_loop, self.mailbox.withdraw, message)

    def abort(self) -> None:
        self._on_loop(self.driver.abort)

    def post(self, text: str, *, source: str | None = None, wake: bool = False) -> None:
        self.mailbox.put(UserMessage(text, source=source) if source else Note(text), wake=wake)
        self._on_loop(self.driver.attend)

    def check_inbox(self) -> None:
        self._on_loop(self.mailbox.collect)
        self._on_loop(self.driver.attend)

    def record(self, message: Message) -> None:
        if not isinstance(message, ToolResult):  # That was masked before it was cut.
            message = self.harness.journal.secrets.masked(message)
        self.log.append(message)
        self.emit(MessageAdded(message))

    async def ask(self, question: Question) -> Answer:
        return await self.audience.ask(question)

    def emit(self, event: Event) -> None:
        self._on_loop(self.audience.emit, event)

    def notify_once(self, notice: Notice) -> None:
        if notice not in self._noticed:
            self._noticed.add(notice)
            self.emit(notice)

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        return self.audience.subscribe(listener)

    def progress(self, text: str) -> None:
        if running := CALL_UNDER_WAY.get(None):
            self.emit(ToolProgress(running[1].id, self.harness.scrub(text)))

    async def call(
        self, tool: str, arguments: Mapping[str, Any], *, by_user: bool = False
    ) -> ToolResult:
        return await self.gate.call(tool, arguments, by_user=by_user)

    async def authorise(
        self, effects: Sequence[Effect], *, call: ToolCall | None = None, detail: str = ""
    ) -> None:
        await self.gate.authorise_effects(effects, call, detail)

    async def judge(
        self, call: ToolCall, effects: Sequence[Effect] | None = None
    ) -> tuple[Verdict, Sequence[Effect]]:
        return await self.gate.judge(call, effects)

    async def run_command(self, line: str) -> int | None:
        return await run_line(self, line)

    async def next_request(self) -> Request:
        return await self.context.request()

    async def prompt_parts(self) -> Sequence[PromptPart]:
        return await self.context.parts()

    async def complete(
        self, request: Request, *, role: str | None = None, quiet: bool = False
    ) -> Reply:
        return await side_request(self, request, role, quiet=quiet)

    def check_budget(self) -> None:
        self.budget.check()

    async def charge(self, spend: Spend) -> None:
        await charge_spend(self, spend)

    async def child(
        self,
        *,
        title: str = "",
        model: str | None = None,
        cwd: Path | None = None,
        tools: Collection[str] | None = None,
    ) -> "Session":
        chosen = await self.harness.find_model(model) if model else None
        child = Session(self.harness, self.harness.store.create(self.id), self, self.budget)
        child.files = LentFiles(self.files, child.gate.may_read)
        child.state(TITLE).set(self.harness.scrub(title))
        if chosen:
            child.state(MODEL).set(str(chosen))
        if cwd:
            child.state(CWD).set(str(self.resolve(cwd)))
        if tools is not None:
            own = self.state(TOOLS).get()
            child.state(TOOLS).set(sorted(name for name in tools if own is None or name in own))
        return await child.open("child")

    def hand_over(self) -> Restrictions:
        if self.parent:
            raise HarmlessError("A child session cannot start work that outlives it.")
        state = {name: c.value for name, c in self.history.session_state.items() if c.inherited}
        restrictions = replace(self.harness.restrictions(), state=state)
        if self.budget.limit is None:
            return restrictions
        share = max(self.budget.limit - self.budget.spent, 0) / 2
        self.budget.limit -= share
        return restrictions.with_setting("budget", share)

    async def fork(self, before: str | None = None) -> "Session":
        log = self.harness.store.copy(self.history, before, self.parent.id if self.parent else None)
        return await Session(self.harness, log, self.parent, self.budget).open("fork")

    async def start_over(self) -> "Session":
        log = self.harness.store.create()
        inherited = [state for state in self.history.session_state.values() if state.inherited]
        for state in inherited:
            log.append(state)
        fresh = await Session(self.harness, log, budget=self.budget).open("new")
        for state in inherited:  # Opening has applied the flags, over what was chosen since.
            if log.history.session_state[state.key] != state:
                log.append(state)
        return fresh

    def rewind(self, before: str) -> None:
        if self.busy:
            raise HarmlessError("A turn is running. Abort it before you rewind.")
        self.history.require_turn(before)
        self.log.append(Rewind(before))
        follow_project(self)
        self.refresh()
        self.emit(HistoryChanged("rewind"))

    def compact(self, summary: str, keep: int) -> None:
        self.log.append(Compaction(self.harness.scrub(summary), keep))
        self.refresh()
        self.emit(HistoryChanged("compaction"))

    def _on_loop(self, function: Callable[..., None], *arguments: Any) -> None:
        if threading.get_ident() == self._thread:
            function(*arguments)
        else:
            self._loop.call_soon_threadsafe(function, *arguments)
