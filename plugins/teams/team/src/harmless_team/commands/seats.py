"""The verbs for one seat, and for carrying what it knows to another session, seat or runtime."""

import click

from harmless_hookspecs import CommandContext
from harmless_plumbing import Shown, Verb

from .. import handovers, seats
from ..names import full_address
from ..records import Boundary, Rig
from ..saved import fetch, keep
from ..seats import find_seat, records_of
from ..store import Store
from .shared import describe_seat, indented, masks_tokens, running_session, runtime_argument, team


@team.command(cls=Verb)
@masks_tokens
def add_seat(context: CommandContext, seat: str, role: str) -> Shown:
    """Record an empty seat, and its rig if that is new."""
    store = Store.of(context)
    name = store.rig_of(seat)
    rig = store.put(name, lambda rig: seats.add_seat(rig or Rig(name), seat, role))
    return _shown(rig, seat)


@team.command(cls=Verb)
@masks_tokens
def grow(context: CommandContext, seat: str, role: str) -> Shown:
    """Add a seat to a rig that is already recorded."""
    return _shown(Store.of(context).change_seat(seat, seats.add_seat, role), seat)


@team.command(cls=Verb)
def occupy(context: CommandContext, seat: str, session: str) -> Shown:
    """Put a Harmless session's id in a seat, in place of any other."""
    return _shown(Store.of(context).change_seat(seat, seats.occupy, session), seat)


@team.command(cls=Verb)
@runtime_argument
def adopt(context: CommandContext, seat: str, runtime: str, session: str) -> Shown:
    """Bind a session that already exists to a seat.

    RUNTIME is harmless (SESSION is an id or the start of one), claude, codex or pi (a path), or
    terminal (a path or a process id).
    """
    session = running_session(context, runtime, session)
    rig = Store.of(context).change_seat(seat, seats.occupy, session, runtime)
    return _shown(rig, seat)


@team.command(cls=Verb)
def release(context: CommandContext, seat: str) -> Shown:
    """Empty a seat. Its session keeps running."""
    return _shown(Store.of(context).change_seat(seat, seats.release), seat)


@team.command(cls=Verb)
@masks_tokens
def add_work(context: CommandContext, seat: str, text: str) -> Shown:
    """Add a text that the seat keeps when its session changes."""
    return _shown(Store.of(context).change_seat(seat, seats.add_work, text), seat)


@team.command("seat", cls=Verb)
@click.argument("seat", metavar="SEAT|RIG")
def show_seat(context: CommandContext, seat: str) -> Shown:
    """Show a seat, or list the seats of a rig."""
    store = Store.of(context)
    if "@" in seat or "." in seat:
        return _shown(store.read(store.rig_of(seat)), seat)
    every = store.read(seat).seats
    return Shown(every, map(describe_seat, every))


@team.command(cls=Verb)
@click.option("--fallback", metavar="SEAT", help="The seat that takes its work.")
def remove(context: CommandContext, seat: str, fallback: str | None) -> Shown:
    """Drop a seat and the edges that touch it. Its rows stay."""
    rig = Store.of(context).change_seat(seat, seats.remove_seat, fallback)
    address = full_address(rig.name, seat)
    left = [row.id for row in rig.rows if row.seat == address and row.state != "closed"]
    text = f"Removed {address}."
    if left:
        text += f" These rows of its are unfinished: {', '.join(left)}. Hand them on or close them."
    return Shown({"removed": address, "unfinished_rows": left}, text)


def _shown(rig: Rig, reference: str) -> Shown:
    seat = seats.find_seat(rig, reference)
    lines = [describe_seat(seat), *(f"  work: {indented(text)}" for text in seat.work)]
    if seat.profile:
        lines.append(f"  profile: {seat.profile}")
    return Shown(seat, lines)


@team.command(cls=Verb)
@runtime_argument
@masks_tokens
def successor(context: CommandContext, seat: str, runtime: str, session: str, recap: str) -> Shown:
    """Hand a seat to another session, with a recap of decisions.

    RUNTIME and SESSION are as for adopt. The earlier session keeps running.
    """
    session = running_session(context, runtime, session)
    rig = Store.of(context).change_seat(seat, handovers.add_successor, session, recap, runtime)
    return Shown(rig.boundaries[-1], _describe(rig.boundaries[-1]))


@team.command(cls=Verb)
def boundaries(context: CommandContext, rig: str, seat: str | None) -> Shown:
    """List the handovers and their recaps, oldest first."""
    stored = Store.of(context).read(rig)
    found = stored.boundaries if seat is None else records_of(stored, seat, stored.boundaries)
    return Shown(found, map(_describe, found))


@team.group()
def image() -> None:
    """Start new seats from a copy of one."""


@image.command("capture", cls=Verb)
def capture_image(context: CommandContext, seat: str, name: str) -> Shown:
    """Store an occupied seat's role, work and recaps."""
    store = Store.of(context)
    kept = keep(store, handovers.capture_image(store.read(store.rig_of(seat)), seat, name))
    return Shown(kept, f"Captured the image {name} of {seat}.")


@image.command(cls=Verb)
def start(context: CommandContext, seat: str, name: str) -> Shown:
    """Record a new, empty seat with an image's role and work."""
    store = Store.of(context)
    rig = store.rig_of(seat)
    kept = fetch(store, handovers.SeatImage, rig, name)
    started = find_seat(store.change(rig, handovers.start_from_image, seat, kept), seat)
    return Shown(started, describe_seat(started))


@team.group()
def packet() -> None:
    """Carry a seat to another runtime."""


@packet.command("capture", cls=Verb)
def capture_packet(context: CommandContext, seat: str, name: str) -> Shown:
    """Store what an occupied seat knows."""
    store = Store.of(context)
    kept = keep(store, handovers.capture_packet(store.read(store.rig_of(seat)), seat, name))
    return Shown(kept, f"Captured the packet {name} of {seat}.")


@packet.command(cls=Verb)
@runtime_argument
def apply(context: CommandContext, seat: str, name: str, runtime: str, session: str) -> Shown:
    """Put a packet's work back, and bind a session of another runtime."""
    store = Store.of(context)
    rig = store.rig_of(seat)
    kept = fetch(store, handovers.Packet, rig, name)
    session = running_session(context, runtime, session)
    boundary = store.change(rig, handovers.apply_packet, seat, kept, runtime, session).boundaries[
        -1
    ]
    return Shown(boundary, _describe(boundary))


def _describe(boundary: Boundary) -> str:
    before = f"{boundary.from_runtime} {boundary.from_session}".strip() or "nobody"
    return indented(
        f"{boundary.id:>3}  {boundary.at}  {boundary.seat}\n"
        f"from {before} to {boundary.runtime} {boundary.session}\n{boundary.text}"
    )
