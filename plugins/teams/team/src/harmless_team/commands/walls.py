"""`harmless team compact`."""

import click

from harmless_hookspecs import CommandContext
from harmless_plumbing import json_option

from .. import walls
from ..records import Compact
from ..seats import occupied_seat
from ..store import Store
from .masking import masks_tokens
from .sessions import sessions_of
from .shared import indented, show

_percent_option = click.option(
    "--percent",
    type=int,
    default=walls.WALL_PERCENT,
    show_default=True,
    help="How much of the window counts as the wall.",
)


@click.group()
def compact() -> None:
    """Find the seats near their context wall, and record why one is compacted."""


@compact.command()
@click.argument("rig")
@_percent_option
@json_option
@click.pass_obj
async def plan(context: CommandContext, rig: str, percent: int, as_json: bool) -> None:
    """List the Harmless seats at the wall. Nothing is written."""
    seats = Store.of(context).read(rig).seats
    async with sessions_of(context) as harness:
        uses = await walls.measure_context(harness, seats, models=context.harness)
    near = walls.at_the_wall(uses, percent)
    lines = [f"{use.percent:>3}%  {use.seat}  {use.used:,} of {use.window:,}" for use in near]
    none = f"No seat is at {percent}% ({len(uses)} of {len(seats)} could be measured)."
    show(context, near, lines or none, as_json)


@compact.command()
@click.argument("seat")
@click.argument("why")
@_percent_option
@json_option
@click.pass_obj
@masks_tokens
async def record(context: CommandContext, seat: str, why: str, percent: int, as_json: bool) -> None:
    """Record why a seat at the wall is compacted, and tell the room.

    The compacting itself is /compact, in that seat's session.
    """
    store = Store.of(context)
    rig = store.rig_of(seat)
    occupied = occupied_seat(store.read(rig), seat)
    async with sessions_of(context) as harness:
        uses = await walls.measure_context(harness, [occupied], models=context.harness)
    notice = store.change(rig, walls.record_compact, seat, why, uses, percent).compacts[-1]
    show(context, notice, _describe(notice), as_json)


@compact.command("list")
@click.argument("rig")
@json_option
@click.pass_obj
def list_compacts(context: CommandContext, rig: str, as_json: bool) -> None:
    """List the recorded compacts, oldest first."""
    notices = Store.of(context).read(rig).compacts
    show(context, notices, map(_describe, notices), as_json)


def _describe(notice: Compact) -> str:
    size = f"{notice.used:,} of {notice.window:,}"
    return f"{notice.id:>3}  {notice.at}  {notice.seat}  {size}: {indented(notice.why)}"
