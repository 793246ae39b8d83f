"""What a crew keeps in the data folder: its ledger, its log and its locks."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import ClassVar, Literal

import msgspec

from harmless_hookspecs import Harness, printable, to_json
from harmless_plumbing import JsonFile, Lock, is_locked
from harmless_team import TeamError

PAUSE = 0.1
"""Seconds between two looks at whatever another process may change."""

SeatState = Literal["starting", "idle", "working", "asking", "failed", "outside", "down"]


class SeatStatus(msgspec.Struct):
    shown_as: ClassVar = {"session": "session_id"}
    runtime: str = "harmless"
    state: SeatState = "starting"
    session: str = ""
    detail: str = ""


class Ledger(msgspec.Struct):
    """Only the process that holds the crew's lock writes it."""

    version: int = 1
    project: str = ""
    pid: int | None = None
    launched: bool = False
    ending: str = ""
    """Why it last stopped. Empty while it runs, and after a kill."""
    budget: float | None = None
    costs: dict[str, float] = {}
    """By session."""
    excused: float = 0
    told: dict[str, dict[str, float]] = {}
    """For each seat, when it was given each piece of news."""
    seats: dict[str, SeatStatus] = {}

    @property
    def spent(self) -> float:
        return max(sum(self.costs.values()) - self.excused, 0)


class Folder:
    def __init__(self, harness: Harness, rig: str) -> None:
        """`rig` is the name of a rig that has been read, and so is a safe file name."""
        self.rig = rig
        self.path = harness.data_dir / "crews" / rig
        self.log = self.path / "log"
        self.stop = self.path / "stop"
        self.questions = self.path / "questions"
        self.terminals = self.path / "terminals"
        self._ledger = JsonFile(self.path / "crew.json", Ledger, error=TeamError)
        self._scrub = harness.scrub
        self._saved = ""

    @property
    def running(self) -> bool:
        return is_locked(self.path / "running.lock")

    @property
    def attended(self) -> bool:
        return is_locked(self.path / "attended.lock")

    def make(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)

    @asynccontextmanager
    async def holding(self, role: Literal["running", "attended"]) -> AsyncIterator[bool]:
        """Whether this process got the role, which ends with it however it dies."""
        lock = Lock(self.path / f"{role}.lock")
        try:
            # Whoever only looks holds it for a moment too.
            while not (got := lock.take()) and not is_locked(lock.path):
                await asyncio.sleep(0.01)
            yield got
        finally:
            lock.release()

    def ledger(self) -> Ledger:
        return self._ledger.read() or Ledger()

    def save(self, ledger: Ledger) -> None:
        if (text := to_json(ledger)) != self._saved:
            self._ledger.write(ledger)
            self._saved = text

    def say(self, who: str, text: str) -> None:
        start = f"{time.strftime('%H:%M:%S')} {who}: "
        lines = printable(self._scrub(text)).splitlines()
        with self.log.open("a", encoding="utf-8") as log:
            log.writelines(f"{start}{line}\n" for line in lines if line.strip())
