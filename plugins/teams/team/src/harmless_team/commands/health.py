"""The verbs that compare a rig with what is really there."""

from collections.abc import Iterable

import click

from harmless_hookspecs import CommandContext, one_line
from harmless_plumbing import Shown, Verb

from ..health import (
    SeatHealth,
    ServiceHealth,
    add_service,
    condition,
    fleet_report,
    health_report,
    recover_seat,
    remove_service,
)
from ..seats import describe_edge, find_seat
from ..store import Store
from .shared import describe_seat, sessions_of, team


@team.command(cls=Verb)
async def health(context: CommandContext, rig: str) -> Shown:
    """Say which seats are live, and which services are up."""
    async with sessions_of(context) as harness:
        report = health_report(harness, Store.of(context).read(rig))
    lines = _section("Seats", map(_seat, report.seats))
    lines += _section("Services", map(_service, report.services))
    return Shown(report, lines)


@team.command(cls=Verb)
async def fleet(context: CommandContext, rig: str) -> Shown:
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
    return Shown(report, lines)


@team.command(cls=Verb)
def recover(context: CommandContext, seat: str) -> Shown:
    """Mend a seat whose session is missing, or says that it is another."""
    store = Store.of(context)
    rig = store.rig_of(seat)
    was = condition(store.data_dir, find_seat(store.read(rig), seat))
    mended = find_seat(store.change(rig, recover_seat, seat, store.data_dir), seat)
    done = {"missing": "Cleared", "disagree": "Retargeted"}.get(was, "Nothing to mend")
    return Shown(mended, f"{done}: {describe_seat(mended)}")


@team.group()
def service() -> None:
    """Name the processes and paths that `health` reports beside the seats."""


@service.command(cls=Verb)
@click.argument("ref", metavar="PID|PATH")
def add(context: CommandContext, rig: str, name: str, ref: str) -> Shown:
    """Record a process id or an absolute path. Nothing is started or created."""
    added = Store.of(context).change(rig, add_service, name, ref).services[-1]
    return Shown(added, f"Added the service {name}.")


@service.command(cls=Verb)
def remove(context: CommandContext, rig: str, name: str) -> Shown:
    """Forget a service. Its process or path is left alone."""
    Store.of(context).change(rig, remove_service, name)
    return Shown({"removed": name}, f"Removed the service {name}.")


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
