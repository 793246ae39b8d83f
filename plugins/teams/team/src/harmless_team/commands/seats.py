"""The verbs for one seat."""

import click

from harmless_hookspecs import CommandContext
from harmless_plumbing import json_option

from .. import seats
from ..names import full_address
from ..records import RUNTIMES, Rig
from ..store import Store
from .masking import masks_tokens
from .references import running_session
from .shared import describe_seat, indented, show


@click.command()
@click.argument("seat")
@click.argument("role")
@json_option
@click.pass_obj
@masks_tokens
def add_seat(context: CommandContext, seat: str, role: str, as_json: bool) -> None:
    """Record an empty seat, and its rig if that is new."""
    store = Store.of(context)
    name = store.rig_of(seat)
    rig = store.put(name, lambda rig: seats.add_seat(rig or Rig(name), seat, role))
    _show(context, rig, seat, as_json)


@click.command()
@click.argument("seat")
@click.argument("role")
@json_option
@click.pass_obj
@masks_tokens
def grow(context: CommandContext, seat: str, role: str, as_json: bool) -> None:
    """Add a seat to a rig that is already recorded."""
    store = Store.of(context)
    _show(context, store.change(store.rig_of(seat), seats.add_seat, seat, role), seat, as_json)


@click.command()
@click.argument("seat")
@click.argument("session")
@json_option
@click.pass_obj
def occupy(context: CommandContext, seat: str, session: str, as_json: bool) -> None:
    """Put a Harmless session's id in a seat, in place of any other."""
    store = Store.of(context)
    _show(context, store.change(store.rig_of(seat), seats.occupy, seat, session), seat, as_json)


@click.command()
@click.argument("seat")
@click.argument("runtime", type=click.Choice(RUNTIMES, case_sensitive=False), metavar="RUNTIME")
@click.argument("session")
@json_option
@click.pass_obj
def adopt(context: CommandContext, seat: str, runtime: str, session: str, as_json: bool) -> None:
    """Bind a session that already exists to a seat.

    RUNTIME is harmless (SESSION is an id or the start of one), claude, codex or pi (a path), or
    terminal (a path or a process id).
    """
    store = Store.of(context)
    session = running_session(context, runtime, session)
    rig = store.change(store.rig_of(seat), seats.occupy, seat, session, runtime)
    _show(context, rig, seat, as_json)


@click.command()
@click.argument("seat")
@json_option
@click.pass_obj
def release(context: CommandContext, seat: str, as_json: bool) -> None:
    """Empty a seat. Its session keeps running."""
    store = Store.of(context)
    _show(context, store.change(store.rig_of(seat), seats.release, seat), seat, as_json)


@click.command()
@click.argument("seat")
@click.argument("text")
@json_option
@click.pass_obj
@masks_tokens
def add_work(context: CommandContext, seat: str, text: str, as_json: bool) -> None:
    """Add a text that the seat keeps when its session changes."""
    store = Store.of(context)
    _show(context, store.change(store.rig_of(seat), seats.add_work, seat, text), seat, as_json)


@click.command()
@click.argument("seat", metavar="SEAT|RIG")
@json_option
@click.pass_obj
def show_seat(context: CommandContext, seat: str, as_json: bool) -> None:
    """Show a seat, or list the seats of a rig."""
    store = Store.of(context)
    if "@" in seat or "." in seat:
        _show(context, store.read(store.rig_of(seat)), seat, as_json)
    else:
        every = store.read(seat).seats
        show(context, every, map(describe_seat, every), as_json)


@click.command()
@click.argument("seat")
@click.option("--fallback", metavar="SEAT", help="The seat that takes its work.")
@json_option
@click.pass_obj
def remove(context: CommandContext, seat: str, fallback: str | None, as_json: bool) -> None:
    """Drop a seat and the edges that touch it. Its rows stay."""
    store = Store.of(context)
    rig = store.change(store.rig_of(seat), seats.remove_seat, seat, fallback)
    address = full_address(rig.name, seat)
    left = [row.id for row in rig.rows if row.seat == address and row.state != "closed"]
    text = f"Removed {address}."
    if left:
        text += f" These rows of its are unfinished: {', '.join(left)}. Hand them on or close them."
    show(context, {"removed": address, "unfinished_rows": left}, text, as_json)


def _show(context: CommandContext, rig: Rig, reference: str, as_json: bool) -> None:
    seat = seats.find_seat(rig, reference)
    lines = [describe_seat(seat), *(f"  work: {indented(text)}" for text in seat.work)]
    if seat.profile:
        lines.append(f"  profile: {seat.profile}")
    show(context, seat, lines, as_json)
