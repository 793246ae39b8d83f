"""`harmless team watchdog`."""

import click

from harmless_hookspecs import CommandContext
from harmless_plumbing import json_option

from .. import watchdogs
from ..records import (
    ArtifactsWatchdog,
    IdleWatchdog,
    NudgeWatchdog,
    ReminderWatchdog,
    Rig,
    WallWatchdog,
    Watchdog,
)
from ..store import Store
from .masking import masks_tokens
from .sessions import sessions_of
from .shared import indented, show


@click.group()
def watchdog() -> None:
    """Keep jobs in the rig, and see which are due."""


@watchdog.group()
def add() -> None:
    """Record a job. No timer is set."""


@add.command()
@click.argument("seat")
@click.argument("time")
@click.argument("text")
@json_option
@click.pass_obj
@masks_tokens
def reminder(context: CommandContext, seat: str, time: str, text: str, as_json: bool) -> None:
    """Due from a TIME such as 2031-04-05T09:30."""
    store = Store.of(context)
    rig = store.change(store.rig_of(seat), watchdogs.add_reminder, seat, time, text)
    _show_new(context, rig, as_json)


@add.command()
@click.argument("rig")
@click.argument("pool", nargs=-1, required=True)
@json_option
@click.pass_obj
def artifacts(context: CommandContext, rig: str, pool: tuple[str, ...], as_json: bool) -> None:
    """Always due. The artifacts are never opened."""
    _show_new(context, Store.of(context).change(rig, watchdogs.watch_artifacts, pool), as_json)


@add.command()
@click.argument("rig")
@click.argument("workflow")
@json_option
@click.pass_obj
def nudge(context: CommandContext, rig: str, workflow: str, as_json: bool) -> None:
    """Due until a workflow has finished."""
    _show_new(context, Store.of(context).change(rig, watchdogs.watch_workflow, workflow), as_json)


@add.command()
@click.argument("seat")
@json_option
@click.pass_obj
def idle(context: CommandContext, seat: str, as_json: bool) -> None:
    """Due while a seat has an open row."""
    store = Store.of(context)
    _show_new(context, store.change(store.rig_of(seat), watchdogs.watch_idle, seat), as_json)


@add.command()
@click.argument("seat")
@click.argument("percent", type=int)
@json_option
@click.pass_obj
def wall(context: CommandContext, seat: str, percent: int, as_json: bool) -> None:
    """Due once a seat's context fills PERCENT of its window."""
    store = Store.of(context)
    rig = store.change(store.rig_of(seat), watchdogs.watch_wall, seat, percent)
    _show_new(context, rig, as_json)


@watchdog.command("list")
@click.argument("rig")
@json_option
@click.pass_obj
def list_watchdogs(context: CommandContext, rig: str, as_json: bool) -> None:
    """List the jobs, oldest first."""
    jobs = Store.of(context).read(rig).watchdogs
    show(context, jobs, map(_describe, jobs), as_json)


@watchdog.command()
@click.argument("rig")
@json_option
@click.pass_obj
async def check(context: CommandContext, rig: str, as_json: bool) -> None:
    """List the jobs that are due. They stay due."""
    team = Store.of(context).read(rig)
    async with sessions_of(context) as harness:
        due = await watchdogs.check_watchdogs(harness, team, models=context.harness)
    lines = [f"{d.watchdog.id:>3}  {d.seat or rig}  {indented(d.text)}" for d in due]
    show(context, [each.watchdog for each in due], lines or "Nothing is due.", as_json)


def _show_new(context: CommandContext, rig: Rig, as_json: bool) -> None:
    show(context, rig.watchdogs[-1], _describe(rig.watchdogs[-1]), as_json)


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
