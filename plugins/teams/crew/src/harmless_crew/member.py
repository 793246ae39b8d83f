"""What all the seats of a running crew share, and what each must do."""

import re
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Annotated, Literal

from msgspec import Meta

from harmless_hookspecs import ConfigError, HarmlessError, Harness, Record, Session
from harmless_plumbing import known_cost
from harmless_team import Rig, Seat, Store, find_seat, release

from .folder import Folder, Ledger, SeatState, SeatStatus
from .news import News, from_records, from_watchdogs
from .tmux import Tmux


class SeatSettings(Record, frozen=True):
    runtime: Literal["harmless", "claude", "codex", "pi", "terminal"] | None = None
    model: str | None = None
    pack: str | None = None
    worktree: bool = False


class RuntimeSettings(Record, frozen=True):
    command: tuple[str, ...] = ()
    ready: str = ""
    """A regular expression for the line on which the program takes input."""

    def __post_init__(self) -> None:
        try:
            re.compile(self.ready)
        except re.error as error:
            raise ValueError(f"ready is not a regular expression: {error}") from None


class CrewSettings(Record, frozen=True):
    person: str | None = None
    handover_at: Annotated[float, Meta(ge=0.1, le=1)] = 0.7
    repeat_after: Annotated[float, Meta(gt=0)] = 900
    seats: dict[str, SeatSettings] = {}
    runtimes: dict[str, RuntimeSettings] = {}


class Budget:
    """One for all the sessions that a crew has ever had.

    The sessions' logs are the truth, so a kill loses no charge. The ledger outlives them.
    """

    def __init__(self, harness: Harness, ledger: Ledger) -> None:
        self._ledger = ledger
        self._unpriced: str | None = None
        self._counted: dict[str, int] = {}
        for session_id in ledger.costs:
            with suppress(HarmlessError):
                ledger.costs[session_id] = known_cost(harness.read_session(session_id).spending)

    def admit(self, session: Session) -> None:
        """What a session spent before it joined is not the crew's."""
        cost = known_cost(session.spending)
        if session.id not in self._ledger.costs:
            self._ledger.excused += cost
        self._ledger.costs[session.id] = cost
        self._counted[session.id] = len(session.spending)

    def count(self, session: Session) -> None:
        for spend in session.spending[self._counted[session.id] :]:
            self._ledger.costs[session.id] += spend.usage.cost or 0
            if spend.usage.cost is None:
                self._unpriced = spend.model
        self._counted[session.id] = len(session.spending)

    def refusal(self) -> str | None:
        """Why no more may be spent, if that is so."""
        limit, spent = self._ledger.budget, self._ledger.spent
        if limit is not None and self._unpriced:
            return (
                f"The crew's budget cannot be kept, because the price of {self._unpriced} is "
                f'unknown. Set input_price and output_price under [models."{self._unpriced}"].'
            )
        if limit is not None and spent >= limit:
            return (
                f"The crew stopped at its budget of ${limit:g}, having spent ${spent:.4f}. To go "
                "on, put a higher --budget before `crew up`, or --reset-budget after it."
            )
        return None


class SharedState:
    def __init__(self, harness: Harness, folder: Folder) -> None:
        self.harness, self.folder = harness, folder
        self.settings = harness.settings(CrewSettings)
        self.store = Store(harness.data_dir)
        self.ledger = folder.ledger()
        self.budget = Budget(harness, self.ledger)
        self.tmux = Tmux(harness, folder)
        self.at_limit = ""
        """Set when a seat wanted to spend what the budget no longer has."""
        self.unapproved = False
        self._stamp = self.store.stamp(folder.rig)
        self._rig = self.store.read(folder.rig)

    @property
    def rig(self) -> Rig:
        """As it is now."""
        if (stamp := self.store.stamp(self.folder.rig)) != self._stamp:
            self._stamp, self._rig = stamp, self.store.read(self.folder.rig)
        return self._rig

    def seat_settings(self, address: str) -> SeatSettings:
        return self.settings.seats.get(address, SeatSettings())

    def check_settings(self) -> None:
        """A misspelt seat would silently run with no worktree, or as another runtime."""
        for key in self.settings.seats:
            if "@" not in key:
                example = f"POD-SEAT@{self.folder.rig}"
                raise ConfigError(f"[crew.seats] takes whole addresses, as {example}, not {key!r}.")
            if key.endswith(f"@{self.folder.rig}") and find_seat(self.rig, key).address != key:
                raise ConfigError(f"Under [crew.seats], write {key} as POD-SEAT@RIG.")

    def count_spending(self) -> str | None:
        """Bring the ledger up to date. Returns why no more may be spent, if that is so."""
        for session in self.harness.live_sessions.values():
            if session.id in self.ledger.costs:
                self.budget.count(session)
        return self.budget.refusal()

    def save(self) -> None:
        self.folder.save(self.ledger)


class Member(ABC):
    def __init__(self, shared: SharedState, address: str, runtime: str) -> None:
        self.shared, self.address = shared, address
        self.settings = shared.seat_settings(address)
        self.status = shared.ledger.seats[address] = SeatStatus(runtime)
        self.told = shared.ledger.told.setdefault(address, {})
        self._read: Rig | None = None
        self._recorded: list[News] = []

    @property
    def seat(self) -> Seat:
        return find_seat(self.shared.rig, self.address)

    @property
    def label(self) -> str:
        return self.address.partition("@")[0]

    @abstractmethod
    async def start(self) -> None:
        """Take the seat, going on from where the last run stopped."""

    @abstractmethod
    async def tend(self) -> bool:
        """Give the occupant its news, without waiting for its work. True while it has work."""

    @abstractmethod
    async def stop(self) -> None:
        """It may be called more than once, and after a `start` that failed."""

    def news(self, *, idle: bool) -> list[News]:
        """What repeats is kept for a seat that has nothing else to do."""
        if (rig := self.shared.rig) is not self._read:
            self._read, self._recorded = rig, from_records(rig, self.address)
        due = self._recorded + from_watchdogs(rig, self.address)
        fresh = [item for item in due if not item.repeats and item.key not in self.told]
        if fresh or not idle:
            return fresh
        long_ago = time.time() - self.shared.settings.repeat_after
        return [item for item in due if item.repeats and self.told.get(item.key, 0) < long_ago]

    def vacate(self, rig: Rig, occupant: str) -> Rig:
        """Empty the seat, unless it has gone or passed to someone else."""
        sits = any((seat.address, seat.session) == (self.address, occupant) for seat in rig.seats)
        return release(rig, self.address) if sits else rig

    def mark_told(self, key: str) -> None:
        self.told[key] = time.time()
        self.shared.save()

    def report(self, state: SeatState, detail: str = "") -> None:
        if detail and (state, detail) != (self.status.state, self.status.detail):
            self.say(detail)
        self.status.state, self.status.detail = state, self.shared.harness.scrub(detail)

    def say(self, text: str) -> None:
        self.shared.folder.say(self.label, text)
