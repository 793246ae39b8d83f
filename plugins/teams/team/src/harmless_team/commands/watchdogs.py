"""The verbs that watch over seats: `watchdog` and `compact`."""

import click

from harmless_hookspecs import CommandContext
from harmless_plumbing import Shown, Verb

from .. import watchdogs
from ..records import (
    ArtifactsWatchdog,
    Compact,
    IdleWatchdog,
    NudgeWatchdog,
    ReminderWatchdog,
    Rig,
    WallWatchdog,
    Watchdog,
)
from ..seats import occupied_seat
from ..store import Store
from .shared import indented, masks_tokens, sessions_of, team


@team.group()
def watchdog() -> None:
    """Keep jobs in the rig, and see which are due."""


@watchdog.group()
def add() -> None:
    """Record a job. No timer is set."""


@add.command(cls=Verb)
@masks_tokens
def reminder(context: CommandContext, seat: str, time: str, text: str) -> Shown:
    """Due from a TIME such as 2031-04-05T09:30."""
    return _newest(Store.of(context).change_seat(seat, watchdogs.add_reminder, time, text))


@add.command(cls=Verb)
@click.argument("pool", nargs=-1, required=True)
def artifacts(context: CommandContext, rig: str, pool: tuple[str, ...]) -> Shown:
    """Always due. The artifacts are never opened."""
    return _newest(Store.of(context).change(rig, watchdogs.watch_artifacts, pool))


@add.command(cls=Verb)
def nudge(context: CommandContext, rig: str, workflow: str) -> Shown:
    """Due until a workflow has finished."""
    return _newest(Store.of(context).change(rig, watchdogs.watch_workflow, workflow))


@add.command(cls=Verb)
def idle(context: CommandContext, seat: str) -> Shown:
    """Due while a seat has an open row."""
    return _newest(Store.of(context).change_seat(seat, watchdogs.watch_idle))


@add.command(cls=Verb)
def wall(context: CommandContext, seat: str, percent: int) -> Shown:
    """Due once a seat's context fills PERCENT of its window."""
    return _newest(Store.of(context).change_seat(seat, watchdogs.watch_wall, percent))


@watchdog.command("list", cls=Verb)
def list_watchdogs(context: CommandContext, rig: str) -> Shown:
    """List the jobs, oldest first."""
    jobs = Store.of(context).read(rig).watchdogs
    return Shown(jobs, map(_describe, jobs))


@watchdog.command(cls=Verb)
async def check(context: CommandContext, rig: str) -> Shown:
    """List the jobs that are due. They stay due."""
    stored = Store.of(context).read(rig)
    async with sessions_of(context) as harness:
        due = await watchdogs.check_watchdogs(harness, stored, models=context.harness)
    lines = [f"{d.watchdog.id:>3}  {d.seat or rig}  {indented(d.text)}" for d in due]
    return Shown([each.watchdog for each in due], lines or "Nothing is due.")


def _newest(rig: Rig) -> Shown:
    return Shown(rig.watchdogs[-1], _describe(rig.watchdogs[-1]))


def _describe(job: Watchdog) -> str:
    match job:
        case ReminderWatchdog():
            what = f"{job.seat} at {job.due}: {job.text}"
        case ArtifactsWatchdog():
            what = ", ".join(job.pool)
        case NudgeWatchdog():
            what = job.target
        case IdleWatchdog():
            what = job.seat
        case WallWatchdog():
            what = f"{job.seat} at {job.percent}%"
    return f"{job.id:>3}  {job.__struct_config__.tag:<9}  {indented(what)}"


_percent_option = click.option(
    "--percent",
    type=int,
    default=watchdogs.WALL_PERCENT,
    show_default=True,
    help="How much of the window counts as the wall.",
)


@team.group()
def compact() -> None:
    """Find the seats near their context wall, and record why one is compacted."""


@compact.command(cls=Verb)
@_percent_option
async def plan(context: CommandContext, rig: str, percent: int) -> Shown:
    """List the Harmless seats at the wall. Nothing is written."""
    seats = Store.of(context).read(rig).seats
    async with sessions_of(context) as harness:
        uses = await watchdogs.measure_context(harness, seats, models=context.harness)
    near = watchdogs.at_the_wall(uses, percent)
    lines = [f"{use.percent:>3}%  {use.seat}  {use.used:,} of {use.window:,}" for use in near]
    none = f"No seat is at {percent}% ({len(uses)} of {len(seats)} could be measured)."
    return Shown(near, lines or none)


@compact.command(cls=Verb)
@_percent_option
@masks_tokens
async def record(context: CommandContext, seat: str, why: str, percent: int) -> Shown:
    """Record why a seat at the wall is compacted, and tell the room.

    The compacting itself is /compact, in that seat's session.
    """
    store = Store.of(context)
    rig = store.rig_of(seat)
    occupied = occupied_seat(store.read(rig), seat)
    async with sessions_of(context) as harness:
        uses = await watchdogs.measure_context(harness, [occupied], models=context.harness)
    notice = store.change(rig, watchdogs.record_compact, seat, why, uses, percent).compacts[-1]
    return Shown(notice, _compact(notice))


@compact.command("list", cls=Verb)
def list_compacts(context: CommandContext, rig: str) -> Shown:
    """List the recorded compacts, oldest first."""
    notices = Store.of(context).read(rig).compacts
    return Shown(notices, map(_compact, notices))


def _compact(notice: Compact) -> str:
    size = f"{notice.used:,} of {notice.window:,}"
    return f"{notice.id:>3}  {notice.at}  {notice.seat}  {size}: {indented(notice.why)}"
