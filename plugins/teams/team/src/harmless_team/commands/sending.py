"""The verbs that send text to seats and read it back."""

import asyncio

import click

from harmless_hookspecs import CommandContext
from harmless_plumbing import json_option

from .. import paces, sending
from ..records import Pace
from ..store import Store
from .masking import masks_tokens
from .sessions import sender_of, sessions_of
from .shared import indented, show


@click.command()
@click.argument("rig")
@click.argument("target")
@click.argument("text")
@click.option("--queue", is_flag=True, help="Leave it for a busy Harmless seat's next step.")
@json_option
@click.pass_obj
@masks_tokens
async def send(
    context: CommandContext, rig: str, target: str, text: str, queue: bool, as_json: bool
) -> None:
    """Send text to seats. It starts no turn.

    TARGET is a seat, a comma-separated list, a pod, the rig's name or '*'.
    If one of them cannot take the text, none gets it.
    """
    sender = sender_of(context)
    async with sessions_of(context) as harness:
        sent = await asyncio.to_thread(
            sending.send_text, harness, rig, target, text, sender=sender, queue=queue
        )
    show(context, sent, f"Sent to {', '.join(line.seat for line in sent)}.", as_json)


@click.command()
@click.argument("seat")
@json_option
@click.pass_obj
async def capture(context: CommandContext, seat: str, as_json: bool) -> None:
    """Show a seat's screen, and what it has yet to read."""
    store = Store.of(context)
    rig = store.read(store.rig_of(seat))
    async with sessions_of(context) as harness:
        found = await asyncio.to_thread(sending.capture_seat, harness, rig, seat)
    lines = [found.text.rstrip() or "The screen is empty."]
    lines += (f"[pending] {indented(text)}" for text in found.pending)
    show(context, found, lines, as_json)


@click.command()
@click.argument("seat")
@json_option
@click.pass_obj
def transcript(context: CommandContext, seat: str, as_json: bool) -> None:
    """List all that was sent to a seat, whoever sat there."""
    store = Store.of(context)
    sent = sending.transcript_of(store.read(store.rig_of(seat)), seat)
    show(context, sent, (f"{s.runtime} {s.session}  {indented(s.text)}" for s in sent), as_json)


@click.group()
def pace() -> None:
    """Send a sequence to one seat, a piece at a time."""


@pace.command()
@click.argument("seat")
@click.argument("name")
@json_option
@click.pass_obj
def start(context: CommandContext, seat: str, name: str, as_json: bool) -> None:
    """Start an empty sequence for a seat."""
    store = Store.of(context)
    started = store.change(store.rig_of(seat), paces.start_pace, name, seat).paces[-1]
    show(context, started, _describe(started), as_json)


@pace.command()
@click.argument("rig")
@click.argument("name")
@click.argument("text")
@json_option
@click.pass_obj
@masks_tokens
def add(context: CommandContext, rig: str, name: str, text: str, as_json: bool) -> None:
    """Append a piece."""
    team = Store.of(context).change(rig, paces.add_piece, name, text)
    changed = paces.find_pace(team, name)
    show(context, changed, _describe(changed), as_json)


@pace.command("show")
@click.argument("rig")
@click.argument("name", required=False)
@json_option
@click.pass_obj
def show_pace(context: CommandContext, rig: str, name: str | None, as_json: bool) -> None:
    """Show a sequence, or list them all. Nothing is sent."""
    team = Store.of(context).read(rig)
    if name is None:
        show(context, team.paces, map(_describe, team.paces), as_json)
        return
    found = paces.find_pace(team, name)
    pieces = (
        f"  {'sent' if index < found.cursor else 'to go'}: {indented(piece)}"
        for index, piece in enumerate(found.pieces)
    )
    show(context, found, [_describe(found), *pieces], as_json)


@pace.command()
@click.argument("rig")
@click.argument("name")
@json_option
@click.pass_obj
async def step(context: CommandContext, rig: str, name: str, as_json: bool) -> None:
    """Send the next piece. If the seat cannot take it, the sequence stays put."""
    async with sessions_of(context) as harness:
        await asyncio.to_thread(
            sending.send_planned,
            harness,
            rig,
            lambda team: paces.next_piece(team, name),
            sender=sender_of(context),
        )
    moved = paces.find_pace(Store.of(context).read(rig), name)
    show(context, moved, _describe(moved), as_json)


def _describe(sequence: Pace) -> str:
    return f"{sequence.name}  {sequence.seat}  {sequence.cursor} of {len(sequence.pieces)} sent"
