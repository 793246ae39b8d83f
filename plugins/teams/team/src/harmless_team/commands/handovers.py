"""The verbs that carry what a seat knows to another session, seat or runtime."""

import click

from harmless_hookspecs import CommandContext
from harmless_plumbing import json_option

from .. import handovers, images
from ..records import RUNTIMES, Boundary
from ..saved import fetch, keep
from ..seats import find_seat
from ..store import Store
from .masking import masks_tokens
from .references import running_session
from .shared import describe_seat, indented, show

_runtime_argument = click.argument(
    "runtime", type=click.Choice(RUNTIMES, case_sensitive=False), metavar="RUNTIME"
)


@click.command()
@click.argument("seat")
@_runtime_argument
@click.argument("session")
@click.argument("recap")
@json_option
@click.pass_obj
@masks_tokens
def successor(
    context: CommandContext, seat: str, runtime: str, session: str, recap: str, as_json: bool
) -> None:
    """Hand a seat to another session, with a recap of decisions.

    RUNTIME and SESSION are as for adopt. The earlier session keeps running.
    """
    store = Store.of(context)
    session = running_session(context, runtime, session)
    rig = store.change(store.rig_of(seat), handovers.add_successor, seat, session, recap, runtime)
    show(context, rig.boundaries[-1], _describe(rig.boundaries[-1]), as_json)


@click.command()
@click.argument("rig")
@click.argument("seat", required=False)
@json_option
@click.pass_obj
def boundaries(context: CommandContext, rig: str, seat: str | None, as_json: bool) -> None:
    """List the handovers and their recaps, oldest first."""
    team = Store.of(context).read(rig)
    found = team.boundaries if seat is None else handovers.boundaries_of(team, seat)
    show(context, found, map(_describe, found), as_json)


@click.group()
def image() -> None:
    """Start new seats from a copy of one."""


@image.command("capture")
@click.argument("seat")
@click.argument("name")
@json_option
@click.pass_obj
def capture_image(context: CommandContext, seat: str, name: str, as_json: bool) -> None:
    """Store an occupied seat's role, work and recaps."""
    store = Store.of(context)
    kept = keep(store, images.capture_image(store.read(store.rig_of(seat)), seat, name))
    show(context, kept, f"Captured the image {name} of {seat}.", as_json)


@image.command()
@click.argument("seat")
@click.argument("name")
@json_option
@click.pass_obj
def start(context: CommandContext, seat: str, name: str, as_json: bool) -> None:
    """Record a new, empty seat with an image's role and work."""
    store = Store.of(context)
    rig = store.rig_of(seat)
    kept = fetch(store, images.SeatImage, rig, name)
    started = find_seat(store.change(rig, images.start_from_image, seat, kept), seat)
    show(context, started, describe_seat(started), as_json)


@click.group()
def packet() -> None:
    """Carry a seat to another runtime."""


@packet.command("capture")
@click.argument("seat")
@click.argument("name")
@json_option
@click.pass_obj
def capture_packet(context: CommandContext, seat: str, name: str, as_json: bool) -> None:
    """Store what an occupied seat knows."""
    store = Store.of(context)
    kept = keep(store, images.capture_packet(store.read(store.rig_of(seat)), seat, name))
    show(context, kept, f"Captured the packet {name} of {seat}.", as_json)


@packet.command()
@click.argument("seat")
@click.argument("name")
@_runtime_argument
@click.argument("session")
@json_option
@click.pass_obj
def apply(
    context: CommandContext, seat: str, name: str, runtime: str, session: str, as_json: bool
) -> None:
    """Put a packet's work back, and bind a session of another runtime."""
    store = Store.of(context)
    rig = store.rig_of(seat)
    kept = fetch(store, images.Packet, rig, name)
    session = running_session(context, runtime, session)
    boundary = store.change(rig, images.apply_packet, seat, kept, runtime, session).boundaries[-1]
    show(context, boundary, _describe(boundary), as_json)


def _describe(boundary: Boundary) -> str:
    before = f"{boundary.from_runtime} {boundary.from_session}".strip() or "nobody"
    return indented(
        f"{boundary.id:>3}  {boundary.at}  {boundary.seat}\n"
        f"from {before} to {boundary.runtime} {boundary.session}\n{boundary.text}"
    )
