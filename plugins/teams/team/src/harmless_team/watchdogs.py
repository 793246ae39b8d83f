"""Watchdogs, which are jobs that stay in the rig, and how near each seat is to its context wall.

Checking them changes nothing and arms no timer.
"""

import asyncio
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import ClassVar

from harmless_hookspecs import HarmlessError, Harness, Value, replace
from harmless_plumbing import timestamp

from .names import TeamError, check_text, next_id, quoted
from .records import (
    ArtifactsWatchdog,
    Compact,
    IdleWatchdog,
    NudgeWatchdog,
    ReminderWatchdog,
    Rig,
    Seat,
    WallWatchdog,
    Watchdog,
)
from .rows import find_row, find_workflow
from .seats import find_seat, occupied_seat
from .sending import say_in_room

WALL_PERCENT = 80


class ContextUse(Value, frozen=True):
    shown_as: ClassVar = {"session": "session_id"}
    seat: str
    session: str
    used: int
    """The tokens of the session's last prompt."""
    window: int
    percent: int
    """Rounded down."""


def check_percent(percent: int) -> int:
    if not 1 <= percent <= 100:
        raise TeamError(f"{percent} is no percent of a window. Give a whole number from 1 to 100.")
    return percent


async def measure_context(
    harness: Harness, seats: Iterable[Seat], *, models: Harness | None = None
) -> dict[str, ContextUse]:
    """By address, each Harmless seat that has made a request to a model with a known window.

    The windows come from the connections of `models`, if that is not the sessions' harness.
    """
    windows: dict[str, int | None] = {}
    uses = {}
    for seat in seats:
        if not seat.session or seat.runtime not in ("harmless", ""):
            continue
        with suppress(HarmlessError, OSError):
            stored = await asyncio.to_thread(harness.read_session, seat.session)
            if last := next((s for s in reversed(stored.spending) if s.role is None), None):
                if last.model not in windows:
                    windows[last.model] = None  # A server that fails is asked only once.
                    model = await (models or harness).find_model(last.model)
                    windows[last.model] = model.info.context_window
                if window := windows[last.model]:
                    used = last.usage.input
                    uses[seat.address] = ContextUse(
                        seat.address, seat.session, used, window, used * 100 // window
                    )
    return uses


def at_the_wall(uses: Mapping[str, ContextUse], percent: int) -> list[ContextUse]:
    check_percent(percent)
    return [use for use in uses.values() if use.percent >= percent]


def record_compact(
    rig: Rig, reference: str, why: str, uses: Mapping[str, ContextUse], percent: int = WALL_PERCENT
) -> Rig:
    """Record why a seat at its wall is compacted, and tell the room."""
    seat = occupied_seat(rig, reference)
    check_text(why, "reason")
    use = uses.get(seat.address)
    if use is None or use.session != seat.session:
        raise TeamError(
            f"The context of {seat.address} cannot be measured. That takes a Harmless session "
            "that has had a reply from a model whose context_window is known."
        )
    if use.percent < check_percent(percent):
        raise TeamError(
            f"{seat.address} is at {use.percent}% of its window, short of the wall at {percent}%. "
            "Wait, or give a lower --percent."
        )
    notice = Compact(
        next_id(rig.compacts),
        seat.address,
        seat.session,
        why,
        timestamp(),
        use.used,
        use.window,
        percent,
    )
    rig = replace(rig, compacts=(*rig.compacts, notice))
    return say_in_room(rig, "compact", seat.address, why)


class Due(Value, frozen=True):
    watchdog: Watchdog
    seat: str
    """Whom it concerns, or "" for the whole rig."""
    text: str
    """Why it is due, in words for that seat."""


def add_reminder(rig: Rig, seat: str, due: str, text: str) -> Rig:
    address, when = find_seat(rig, seat).address, _moment(due).isoformat(timespec="seconds")
    check_text(text, "reminder")
    return _add(rig, ReminderWatchdog(next_id(rig.watchdogs), address, text, when[:19] + "Z"))


def watch_artifacts(rig: Rig, pool: Iterable[str]) -> Rig:
    checked = tuple(check_text(artifact, "artifact") for artifact in pool)
    if not checked:
        raise TeamError("The pool is empty. Name at least one artifact.")
    return _add(rig, ArtifactsWatchdog(next_id(rig.watchdogs), checked))


def watch_workflow(rig: Rig, workflow: str) -> Rig:
    return _add(rig, NudgeWatchdog(next_id(rig.watchdogs), find_workflow(rig, workflow).name))


def watch_idle(rig: Rig, seat: str) -> Rig:
    return _add(rig, IdleWatchdog(next_id(rig.watchdogs), find_seat(rig, seat).address))


def watch_wall(rig: Rig, seat: str, percent: int) -> Rig:
    address = find_seat(rig, seat).address
    return _add(rig, WallWatchdog(next_id(rig.watchdogs), address, check_percent(percent)))


def due_watchdogs(
    rig: Rig, uses: Mapping[str, ContextUse] | None = None, at: datetime | None = None
) -> list[Due]:
    """Oldest first. A wall is due only if `uses` has a measure of its seat."""
    found = (_due(rig, job, uses or {}, at or datetime.now(UTC)) for job in rig.watchdogs)
    return [due for due in found if due]


async def check_watchdogs(
    harness: Harness, rig: Rig, *, models: Harness | None = None
) -> list[Due]:
    """`due_watchdogs` now, after measuring the seats that have a wall."""
    watched = {job.seat for job in rig.watchdogs if isinstance(job, WallWatchdog)}
    seats = [seat for seat in rig.seats if seat.address in watched]
    return due_watchdogs(rig, await measure_context(harness, seats, models=models))


def _due(rig: Rig, job: Watchdog, uses: Mapping[str, ContextUse], at: datetime) -> Due | None:
    match job:
        case ReminderWatchdog() if at >= _moment(job.due):
            return Due(job, job.seat, f"Reminder: {job.text}")
        case ArtifactsWatchdog():
            return Due(job, "", f"Look over these artifacts: {', '.join(job.pool)}")
        case NudgeWatchdog() if row_id := find_workflow(rig, job.target).row:
            seat = find_row(rig, row_id).seat
            return Due(job, seat, f"The workflow {job.target} waits for row {row_id}.")
        case IdleWatchdog():
            if ids := [row.id for row in rig.rows if (row.seat, row.state) == (job.seat, "open")]:
                return Due(job, job.seat, f"Open rows wait to be claimed: {', '.join(ids)}.")
        case WallWatchdog() if (use := uses.get(job.seat)) and use.percent >= job.percent:
            return Due(job, job.seat, f"The context is at {use.percent}% of its window.")
    return None


def _add(rig: Rig, job: Watchdog) -> Rig:
    return replace(rig, watchdogs=(*rig.watchdogs, job))


def _moment(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text.strip().upper()).astimezone(UTC)
    except (ValueError, OverflowError):
        raise TeamError(
            f"{quoted(text)} is no time. Write 2031-04-05T09:30 for local time, "
            "or end it in Z for UTC."
        ) from None
