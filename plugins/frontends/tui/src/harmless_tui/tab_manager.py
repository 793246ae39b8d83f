"""The live sessions of one terminal, and which of them is shown."""

import asyncio
from collections.abc import Coroutine
from pathlib import Path
from typing import Any

from harmless_hookspecs import (
    Attended,
    Choice,
    Harness,
    OpenSession,
    Question,
    Session,
    SessionInUse,
    background_jobs,
    one_line,
)

from .commands import perform
from .display import Display
from .pastes import Pastes
from .settings import TuiSettings
from .tab import Tab, place_of

_FORK = Choice("fork", "Continue in a copy of it")
_LEAVE = Choice("no", "Leave it", accepts=False)


class TabManager:
    def __init__(self, display: Display, session: Session) -> None:
        self.display = display
        self.pastes = Pastes()
        self.harnesses = [session.harness]
        """The first is the kernel's to close."""
        self.tab = Tab(self, session)
        self.tabs = [self.tab]
        self.ended: asyncio.Future[int] = asyncio.Future()
        self._tasks: set[asyncio.Task[None]] = set()

    def submit(self, typed: str, *, queue: bool = False) -> None:
        """Act on what the user has entered."""
        tab = self.tab
        tab.watch()
        tab.history.add(self.pastes.remember(typed))
        if queue and tab.busy:
            tab.outbox.queue.append(typed)
        else:
            self.perform(tab, typed)
        self.display.changed()

    def perform(self, tab: Tab, typed: str) -> None:
        perform(tab, typed)

    def spawn(self, work: Coroutine[Any, Any, object], tab: Tab) -> asyncio.Task[None]:
        """Run something whose failure is shown, and ends nothing else."""

        async def guarded() -> None:
            try:
                await work
            except Exception as error:
                self.report(error, tab)

        task = asyncio.create_task(guarded())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: work.close())
        return task

    def report(self, error: BaseException, tab: Tab | None = None) -> None:
        tab = tab if tab and tab in self.tabs else self.tab
        tab.complain(tab.session.harness.hooks.explain(error))

    def alert(self, tab: Tab, text: str) -> None:
        how = tab.session.harness.settings(TuiSettings).notify
        if how == "desktop" and self.display.colour:
            self.display.signal(f"\x1b]9;{text}: {tab.name[:60]}\x07")
        if how != "off":
            self.display.signal("\a")

    def quit(self, code: int = 0) -> None:
        if not self.ended.done():
            self.ended.set_result(code)

    def show(self, tab: Tab) -> None:
        left = self.tab
        if tab is not left:
            left.draft, self.tab = self.display.draft, tab
            draft, tab.draft = tab.draft, ""
            self.display.draft = draft
            self.display.say(f"\n{tab.name} · {one_line(place_of(tab.session.harness))}", "1")
            tab.catch_up()
            self.greet(tab)
        self.display.changed()

    def greet(self, tab: Tab) -> None:
        if tab.session.harness.trust.ignored:
            tab.say("Type /trust to review this project and load what is ignored.")
        tab.session.emit(Attended())
        self.spawn(tab.measure(), tab)

    def adopt(self, session: Session) -> Tab:
        self.tabs.append(tab := Tab(self, session))
        return tab

    async def open(self, wish: OpenSession, asker: Tab) -> None:
        live = {tab.session.id: tab for tab in self.tabs}
        if (tab := live.get(wish.session_id or "")) is None:
            harness = asker.session.harness
            if wish.project:
                harness = await self.harness_for(Path(wish.project))
            try:
                session = await (
                    harness.resume_session(wish.session_id)
                    if wish.session_id
                    else harness.new_session()
                )
            except SessionInUse as error:
                asker.start("fork", self.offer_fork(asker, harness, error))
                return
            tab = live.get(session.id) or self.adopt(session)
        if wish.replaces:
            self.display.clear()
            tab.view.options, tab.chose_model = asker.view.options, asker.chose_model
        await self.move_to(tab, replaces=wish.replaces and asker.shown)
        self.pastes.doubt(wish.draft)
        tab.give_back(wish.draft)

    async def move_to(self, tab: Tab, *, replaces: bool = False) -> None:
        """Show a session, and drop the one that is left if nothing has happened in it."""
        left = self.tab
        unused = not (left.session.transcript or left.session.busy or left.outbox.sending)
        if left is not tab and (unused or replaces) and left.session.harness is tab.session.harness:
            tab.draft, self.display.draft = tab.draft or self.display.draft, ""
            tab.outbox.queue += left.outbox.take_back()
            self.show(tab)
            if any(job.running for job in background_jobs(left.session)):
                tab.say("The last session stays open for its background jobs. Ctrl-S shows it.")
            else:
                await self.close_tab(left)
            tab.outbox.advance()
        else:
            self.show(tab)

    async def offer_fork(self, asker: Tab, harness: Harness, error: SessionInUse) -> None:
        question = Question(str(error), (_FORK, _LEAVE), default=_FORK.key)
        if (await asker.ask(question)).accepted:
            await self.move_to(self.adopt(await harness.fork_session(error.session_id)))

    async def harness_for(self, project: Path | None) -> Harness:
        for harness in reversed(self.harnesses):
            if harness.project == project or (project is None and not harness.has_project):
                return harness
        self.harnesses.append(made := await self.harnesses[0].reopen(project))
        return made

    async def close_tab(self, tab: Tab) -> None:
        self.tabs.remove(tab)
        for job in tab.jobs.keys() - {asyncio.current_task()}:
            job.cancel()
        await tab.session.close()

    async def tend(self) -> None:
        while True:
            await asyncio.sleep(1)
            if await self.tab.status.poll():
                self.display.changed()

    async def stop(self) -> None:
        self.quit()
        for task in (tasks := list(self._tasks)):
            task.cancel()
        if tasks:
            await asyncio.wait(tasks, timeout=5)

    async def close(self) -> list[Session]:
        """End everything, and return the sessions that were open."""
        tabs, self.tabs = self.tabs, []
        await self.stop()
        await asyncio.gather(*(tab.session.close() for tab in tabs))
        for harness in self.harnesses[1:]:
            await harness.close()
        return [tab.session for tab in tabs]
