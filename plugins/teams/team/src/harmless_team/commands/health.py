"""The verbs that compare a rig with what is really there."""

from collections.abc import Iterable

import click

from harmless_hookspecs import CommandContext, one_line
from harmless_plumbing import json_option

from .. import services
from ..edges import describe_edge
from ..health import SeatHealth, ServiceHealth, condition, fleet_report, health_report, recover_seat
from ..seats import find_seat
from ..store import Store
from .sessions import sessions_of
from .shared import describe_seat, show


@click.command()
@click.argument("rig")
@json_option
@click.pass_obj
async def health(context: CommandContext, rig: str, as_json: bool) -> None:
    """Say which seats are live, and which services are up."""
    async with sessions_of(context) as harness:
        report = health_report(harness, Store.of(context).read(rig))
    lines = _section("Seats", map(_seat, report.seats))
    lines += _section("Services", map(_service, report.services))
    show(context, report, lines, as_json)


@click.command()
@click.argument("rig")
@json_option
@click.pass_obj
async def fleet(context: CommandContext, rig: str, as_json: bool) -> None:
    """Show a rig at a glance, with the rows that wait on a person."""
    async with sessions_of(context) as harness:
        report = fleet_report(harness, Store.of(context).read(rig))
    seats = sorted(report.seats, key=lambda seat: report.order.index(seat.seat))
    waiting = (
        f"row {row.id}  {row.seat}  {one_line(row.summary, 100)} "
        f"(see {one_line(row.evidence, 100)})"
        for row in report.waiting
    )
    lines = _section("Seats, in launch order", map(_seat, seats))
    lines += _section("Edges", map(describe_edge, report.edges))
    lines += _section("Services", map(_service, report.services))
    lines += _section("Waiting on a person", waiting)
    show(context, report, lines, as_json)


@click.command()
@click.argument("seat")
@json_option
@click.pass_obj
def recover(context: CommandContext, seat: str, as_json: bool) -> None:
    """Mend a seat whose session is missing, or says that it is another."""
    store = Store.of(context)
    rig = store.rig_of(seat)
    was = condition(store.data_dir, find_seat(store.read(rig), seat))
    mended = find_seat(store.change(rig, recover_seat, seat, store.data_dir), seat)
    done = {"missing": "Cleared", "disagree": "Retargeted"}.get(was, "Nothing to mend")
    show(context, mended, f"{done}: {describe_seat(mended)}", as_json)


@click.group()
def service() -> None:
    """Name the processes and paths that `health` reports beside the seats."""


@service.command()
@click.argument("rig")
@click.argument("name")
@click.argument("ref", metavar="PID|PATH")
@json_option
@click.pass_obj
def add(context: CommandContext, rig: str, name: str, ref: str, as_json: bool) -> None:
    """Record a process id or an absolute path. Nothing is started or created."""
    added = Store.of(context).change(rig, services.add_service, name, ref).services[-1]
    show(context, added, f"Added the service {name}.", as_json)


@service.command()
@click.argument("rig")
@click.argument("name")
@json_option
@click.pass_obj
def remove(context: CommandContext, rig: str, name: str, as_json: bool) -> None:
    """Forget a service. Its process or path is left alone."""
    Store.of(context).change(rig, services.remove_service, name)
    show(context, {"removed": name}, f"Removed the service {name}.", as_json)


def _section(title: str, lines: Iterable[str]) -> list[str]:
    body = [f"  {line}" for line in lines]
    return [title, *body] if body else []


def _seat(seat: SeatHealth) -> str:
    occupant = f"{seat.runtime} {one_line(seat.session, 100)}" if seat.session else ""
    if seat.runtime == "harmless" and seat.status == "live":
        occupant += f" ({seat.activity or 'not open'})"
    return f"{seat.status:<8}  {seat.seat}  {one_line(seat.role, 40)}  {occupant}".rstrip()


def _service(each: ServiceHealth) -> str:
    return f"{each.status:<8}  {each.name}  {one_line(each.ref, 100)}"
