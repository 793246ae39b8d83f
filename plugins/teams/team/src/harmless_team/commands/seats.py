"""The verbs for one seat."""

import click

from harmless_hookspecs import CommandContext
from harmless_plumbing import Shown, Verb

from .. import seats
from ..names import full_address
from ..records import Rig
from ..store import Store
from .arguments import masks_tokens, running_session, runtime_argument
from .group import team
from .shared import describe_seat, indented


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
