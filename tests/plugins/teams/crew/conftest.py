import asyncio
import re
from collections import defaultdict, deque

import pytest

from harmless_compaction.summarising import HANDOFF_TASK
from harmless_crew.command import crew_status
from harmless_crew.folder import Folder
from harmless_crew.questions import attending
from harmless_crew.running import run_crew
from harmless_hookspecs import CommandContext, Reply, ToolCall, ToolResult
from harmless_team import Store, find_seat
from harmless_team.specs import load_spec


def _is_recap(request):
    return HANDOFF_TASK in request.messages[-1].text


class Starter:
    """The rig `starter`, run in this process, with a script for each seat."""

    def __init__(self, kit):
        self.kit, self.store = kit, Store(kit.home)
        self.store.create(load_spec("starter"))
        self.requests, self._scripts = defaultdict(list), defaultdict(deque)
        self.jobs = []
        kit.enable("crew", "team", "permissions", "compaction", "edit", "messages", "sessions")
        for _ in range(100):
            kit.model.then(self._reply)

    def script(self, seat, *steps):
        """A step is a text, a (tool, arguments) pair, or anything that the kit's model takes."""
        self._scripts[seat] += steps

    async def _reply(self, request):
        found = re.search(r"You are dev-(\w+)@starter", request.system)
        seat = found[1] if found and not _is_recap(request) else "side"
        self.requests[seat].append(request)
        step = self._scripts[seat].popleft() if self._scripts[seat] else "Nothing to do."
        step = await step() if callable(step) else step
        if isinstance(step, Exception):
            raise step
        if isinstance(step, tuple):
            return Reply(calls=(ToolCall("", *step),))
        return Reply(step) if isinstance(step, str) else step

    def change(self, operation, *arguments):
        return self.store.change("starter", operation, *arguments)

    @property
    def rig(self):
        return self.store.read("starter")

    @property
    def folder(self):
        return Folder(self.kit.harness, "starter")

    @property
    def status(self):
        return crew_status(self.kit.harness, "starter")

    def state(self, seat):
        return self.status.seats[f"dev-{seat}@starter"].state

    def occupant(self, seat):
        return find_seat(self.rig, f"dev.{seat}").session

    def heard(self, seat):
        return [message.text for message in self.requests[seat][-1].messages]

    def results(self, seat):
        return [each for each in self.requests[seat][-1].messages if isinstance(each, ToolResult)]

    async def run(self, *, until_idle=True, **options):
        harness = self.kit.harness
        async with self.folder.holding("running") as got:
            assert got
            restrictions = harness.restrictions()
            return await run_crew(
                harness, self.folder, restrictions, until_idle=until_idle, **options
            )

    async def up(self):
        self.jobs.append(job := asyncio.create_task(self.run(until_idle=False)))
        await self.until(lambda: self.status.pid and self.folder.ledger().launched)
        return job

    async def down(self):
        assert "is down" in await self.kit.command("/crew down starter")
        assert await self.jobs.pop() == 0

    async def attended(self):
        """As `crew attach` does, with the kit's answers."""
        session = await self.kit.session()
        context = CommandContext(self.kit.harness, session, lambda text: None, session.ask)
        return attending(context, self.folder)

    async def until(self, condition):
        async with asyncio.timeout(60):
            while not condition():
                for job in self.jobs:
                    assert not job.done(), job.result()
                await asyncio.sleep(0.01)


@pytest.fixture
async def crew(kit, monkeypatch):
    monkeypatch.setattr("harmless_crew.running.PAUSE", 0.01)
    monkeypatch.setattr("harmless_crew.command.PAUSE", 0.01)
    yield (starter := Starter(kit))
    for job in starter.jobs:
        job.cancel()
    await asyncio.gather(*starter.jobs, return_exceptions=True)
