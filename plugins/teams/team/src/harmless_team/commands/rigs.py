"""The verbs for a whole rig: its shape, its snapshots and its health."""

from collections.abc import Iterable

import click

from harmless_hookspecs import CommandContext, one_line
from harmless_plumbing import Shown, Verb

from .. import saved, seats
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
from ..records import EDGE_KINDS, Rig
from ..seats import describe_edge, find_seat
from ..store import Store
from .shared import describe_seat, rig_from, sessions_of, team


@team.command("list", cls=Verb)
def list_rigs(context: CommandContext) -> Shown:
    """List the rigs."""
    names = Store.of(context).names()
    none = context.harness.hint("There are no rigs. Try `harmless team boot starter`.")
    return Shown([{"name": name} for name in names], names or none)


@team.command(cls=Verb)
def preview(context: CommandContext, spec: str) -> Shown:
    """Show what `boot` would record, and write nothing."""
    return _shape(rig_from(context, spec), "Would record")


@team.command(cls=Verb)
def boot(context: CommandContext, spec: str) -> Shown:
    """Record a rig from a spec. Nothing is started.

    SPEC is starter, a JSON file, or a folder with a rig.json.
    """
    return _shape(Store.of(context).create(rig_from(context, spec)), "Recorded")


@team.command(epilog=f"KIND is one of {', '.join(EDGE_KINDS)}.", cls=Verb)
@click.argument("source", metavar="SEAT")
@click.argument("target", metavar="SEAT")
def edge(context: CommandContext, source: str, kind: str, target: str) -> Shown:
    """Record an edge from one seat to another."""
    store = Store.of(context)
    name = store.rig_of(source if "@" in source else target)
    added = store.change(name, seats.add_edge, source, kind, target).edges[-1]
    return Shown(added, seats.describe_edge(added))


@team.command("edges", cls=Verb)
def list_edges(context: CommandContext, rig: str) -> Shown:
    """List a rig's edges."""
    every = Store.of(context).read(rig).edges
    return Shown(every, map(seats.describe_edge, every))


@team.command(cls=Verb)
def launch_order(context: CommandContext, rig: str) -> Shown:
    """List a rig's seats in the order in which they start."""
    order = seats.launch_order(Store.of(context).read(rig))
    return Shown(order, order)


def _shape(rig: Rig, verb: str) -> Shown:
    lines = [
        f"{verb} the rig {rig.name}.",
        "Seats:",
        *(f"  {describe_seat(seat)}" for seat in rig.seats),
        "Edges:" if rig.edges else "No edges.",
        *(f"  {seats.describe_edge(each)}" for each in rig.edges),
        f"Launch order: {', '.join(seats.launch_order(rig))}",
    ]
    return Shown(seats.shape_of(rig), lines)


_fresh_option = click.option(
    "--fresh", metavar="SEAT", multiple=True, help="A seat that returns without its session."
)


@team.group()
def snapshot() -> None:
    """Store a copy of a rig, and put it back."""


@snapshot.command(cls=Verb)
def save(context: CommandContext, rig: str, name: str) -> Shown:
    """Store a copy under a new name."""
    stored = saved.save_snapshot(Store.of(context), rig, name)
    data = {"name": name, "rig": rig, "at": stored.at}
    return Shown(data, f"Saved the snapshot {name} of {rig}.")


@snapshot.command(cls=Verb)
@_fresh_option
def check(context: CommandContext, rig: str, name: str, fresh: tuple[str, ...]) -> Shown:
    """Say how each seat would return. Nothing is written."""
    report = saved.check_snapshot(Store.of(context), rig, name, fresh)
    verdict = (
        "It can be restored." if report.ok else "To restore it, make each failed seat --fresh."
    )
    return Shown(report, [*_lines(report), verdict])


@snapshot.command(cls=Verb)
@_fresh_option
def restore(context: CommandContext, rig: str, name: str, fresh: tuple[str, ...]) -> Shown:
    """Replace the whole rig with the copy, unless a seat failed."""
    report = saved.restore_snapshot(Store.of(context), rig, name, fresh)
    return Shown(report, [*_lines(report), f"Restored {rig} from {name}."])


def _lines(report: saved.SnapshotCheck) -> list[str]:
    return [f"{each.status:<7}  {each.seat}" for each in report.seats]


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
