"""A crew from its start to its stop."""

import asyncio
import os
import shutil
from pathlib import Path

from harmless_hookspecs import HarmlessError, Harness, LimitReached, Restrictions, counted
from harmless_team import Seat, find_seat, launch_order

from .agent import AgentSeat
from .folder import PAUSE, Folder, SeatStatus
from .member import Member, SharedState
from .questions import Parked
from .stranded import Stranded, stranded_rows
from .terminal import TerminalSeat


async def run_crew(
    harness: Harness,
    folder: Folder,
    restrictions: Restrictions,
    *,
    until_idle: bool = False,
    reset_budget: bool = False,
) -> int:
    """For the holder of the folder's lock. Returns an exit code."""
    folder.stop.unlink(missing_ok=True)
    shutil.rmtree(folder.questions, ignore_errors=True)
    # The crew keeps the budget: the kernel's would give each session the whole of it.
    async with await harness.reopen(
        harness.project, restrictions.with_setting("budget", None)
    ) as own:
        own.require_valid_settings()
        shared = SharedState(own, folder)
        shared.check_settings()
        ledger = shared.ledger
        if reset_budget:
            ledger.budget, ledger.excused = None, sum(ledger.costs.values())
        if (budget := restrictions.setting("budget")) is not None:
            ledger.budget = budget
        ledger.project, ledger.pid, ledger.ending = str(own.project), os.getpid(), ""
        ledger.seats, ledger.launched = {}, False
        return await _Crew(shared).run(until_idle)


class _Crew:
    def __init__(self, shared: SharedState) -> None:
        self._shared, self._folder = shared, shared.folder
        self._members: dict[str, Member] = {}
        self._left_alone: dict[str, str] = {}
        """The seats that are not tended for as long as they have this occupant."""
        self._parked = Parked(shared)
        self._stranded: list[Stranded] = []

    async def run(self, until_idle: bool) -> int:
        shared, ledger = self._shared, self._shared.ledger
        work, ending = asyncio.create_task(self._work(until_idle)), "It was interrupted."
        try:
            while not work.done() and not self._folder.stop.exists():
                shared.count_spending()
                shared.save()
                await asyncio.wait([work], timeout=PAUSE)
            if not work.done():
                ending = "It was told to stop."
                return 0
            work.result()
            undone = sum(row.state != "parked" for row in self._stranded)
            left = f", with {counted(undone, 'row')} left undone" * bool(undone)
            ending = f"Every seat was idle{left}."
            failed = any(status.state == "failed" for status in ledger.seats.values())
            return 1 if failed else 4 if shared.unapproved else 1 if undone else 0
        except Exception as error:
            ending = shared.harness.scrub(str(error) or repr(error))
            raise
        finally:
            work.cancel()
            for session in shared.harness.live_sessions.values():
                session.abort()
            await asyncio.gather(work, return_exceptions=True)
            stops = (member.stop() for member in reversed(self._members.values()))
            await asyncio.gather(self._parked.stop(), *stops, return_exceptions=True)
            await shared.tmux.end()
            ledger.pid, ledger.ending = None, ending
            shared.save()
            self._folder.say("crew", f"Down. {ending}")

    async def _work(self, until_idle: bool) -> None:
        shared = self._shared
        if refusal := shared.budget.refusal():
            raise LimitReached(refusal)
        for address in launch_order(shared.rig):
            try:
                await self._start(address)
            except HarmlessError as error:
                error.args = (f"{address} cannot start. {error}",)
                raise
        shared.ledger.launched = True
        self._folder.say("crew", f"Up, in {shared.harness.project}.")
        # Twice, because one seat may finish, and so make work for another, within a round.
        quiet_rounds = 0
        while not (until_idle and quiet_rounds == 2):
            rig = shared.rig
            await self._follow_rig()
            active = [await self._tend(member) for member in list(self._members.values())]
            asking = self._parked.tend()
            if shared.at_limit:
                raise LimitReached(shared.at_limit)
            quiet_rounds = 0 if any(active) or asking else quiet_rounds + 1
            if shared.rig is rig:  # Or a row may not have been offered to its seat yet.
                self._tell_of_stranded_rows()
            await asyncio.sleep(PAUSE)

    def _tell_of_stranded_rows(self) -> None:
        """Once each time that a row comes to be so."""
        shared = self._shared
        before = self._stranded
        self._stranded = stranded_rows(shared.harness, shared.rig, shared.ledger.seats)
        for row in self._stranded:
            if row not in before:
                shared.save()  # So that `crew status` agrees with the log.
                self._folder.say("crew", str(row))

    async def _start(self, address: str) -> None:
        shared = self._shared
        seat = find_seat(shared.rig, address)
        if self._is_outside(seat):
            shared.ledger.seats[address] = SeatStatus(seat.runtime, "outside", seat.session)
            self._left_alone[address] = seat.session
            return
        runtime = shared.seat_settings(address).runtime or "harmless"
        member = self._members[address] = (
            AgentSeat(shared, address)
            if runtime == "harmless"
            else TerminalSeat(shared, address, runtime)
        )
        await member.start()

    def _is_outside(self, seat: Seat) -> bool:
        """Whether the user adopted a program that the crew did not start."""
        foreign = seat.session and seat.runtime not in ("", "harmless")
        return bool(foreign) and not Path(seat.session).is_relative_to(self._folder.terminals)

    async def _follow_rig(self) -> None:
        """Seats come and go, and get other occupants, while the crew is up."""
        for address, member in list(self._members.items()):
            if self._occupants().get(address) != member.status.session:
                await self._drop(member)
        seats = self._occupants()
        for address in self._shared.ledger.seats.keys() - seats.keys():
            del self._shared.ledger.seats[address]
            self._left_alone.pop(address, None)
        for address, occupant in seats.items():
            if address not in self._members and self._left_alone.get(address) != occupant:
                try:
                    await self._start(address)
                except HarmlessError as error:
                    await self._fail(self._members[address], error)

    async def _tend(self, member: Member) -> bool:
        try:
            return await member.tend()
        except HarmlessError as error:
            await self._fail(member, error)
            return True

    async def _fail(self, member: Member, error: HarmlessError) -> None:
        await self._drop(member)
        member.report("failed", str(error))
        self._left_alone[member.address] = self._occupants().get(member.address, "")

    def _occupants(self) -> dict[str, str]:
        return {seat.address: seat.session for seat in self._shared.rig.seats}

    async def _drop(self, member: Member) -> None:
        await member.stop()
        del self._members[member.address]
