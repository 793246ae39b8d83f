"""The verbs that send text to seats or to the room, and read it back."""

import asyncio

import click

from harmless_hookspecs import CommandContext, one_line
from harmless_plumbing import Shown, Verb

from .. import sending
from ..records import Pace, RoomLine
from ..seats import records_of
from ..store import Store
from .shared import indented, masks_tokens, sender_of, sessions_of, team


@team.command(cls=Verb)
@click.option("--queue", is_flag=True, help="Leave it for a busy Harmless seat's next step.")
@masks_tokens
async def send(context: CommandContext, rig: str, target: str, text: str, queue: bool) -> Shown:
    """Send text to seats. It starts no turn.

    TARGET is a seat, a comma-separated list, a pod, the rig's name or '*'.
    If one of them cannot take the text, none gets it.
    """
    sender = sender_of(context)
    async with sessions_of(context) as harness:
        sent = await asyncio.to_thread(
            sending.send_text, harness, rig, target, text, sender=sender, queue=queue
        )
    return Shown(sent, f"Sent to {', '.join(line.seat for line in sent)}.")


@team.command(cls=Verb)
async def capture(context: CommandContext, seat: str) -> Shown:
    """Show a seat's screen, and what it has yet to read."""
    store = Store.of(context)
    rig = store.read(store.rig_of(seat))
    async with sessions_of(context) as harness:
        found = await asyncio.to_thread(sending.capture_seat, harness, rig, seat)
    lines = [found.text.rstrip() or "The screen is empty."]
    lines += (f"[pending] {indented(text)}" for text in found.pending)
    return Shown(found, lines)


@team.command(cls=Verb)
def transcript(context: CommandContext, seat: str) -> Shown:
    """List all that was sent to a seat, whoever sat there."""
    store = Store.of(context)
    rig = store.read(store.rig_of(seat))
    sent = records_of(rig, seat, rig.transcript)
    return Shown(sent, (f"{s.runtime} {s.session}  {indented(s.text)}" for s in sent))


@team.group()
def pace() -> None:
    """Send a sequence to one seat, a piece at a time."""


@pace.command(cls=Verb)
def start(context: CommandContext, seat: str, name: str) -> Shown:
    """Start an empty sequence for a seat."""
    store = Store.of(context)
    started = store.change(store.rig_of(seat), sending.start_pace, name, seat).paces[-1]
    return Shown(started, _describe(started))


@pace.command(cls=Verb)
@masks_tokens
def add(context: CommandContext, rig: str, name: str, text: str) -> Shown:
    """Append a piece."""
    stored = Store.of(context).change(rig, sending.add_piece, name, text)
    changed = sending.find_pace(stored, name)
    return Shown(changed, _describe(changed))


@pace.command("show", cls=Verb)
def show_pace(context: CommandContext, rig: str, name: str | None) -> Shown:
    """Show a sequence, or list them all. Nothing is sent."""
    stored = Store.of(context).read(rig)
    if name is None:
        return Shown(stored.paces, map(_describe, stored.paces))
    found = sending.find_pace(stored, name)
    pieces = (
        f"  {'sent' if index < found.cursor else 'to go'}: {indented(piece)}"
        for index, piece in enumerate(found.pieces)
    )
    return Shown(found, [_describe(found), *pieces])


@pace.command(cls=Verb)
async def step(context: CommandContext, rig: str, name: str) -> Shown:
    """Send the next piece. If the seat cannot take it, the sequence stays put."""
    async with sessions_of(context) as harness:
        await asyncio.to_thread(
            sending.send_planned,
            harness,
            rig,
            lambda stored: sending.next_piece(stored, name),
            sender=sender_of(context),
        )
    moved = sending.find_pace(Store.of(context).read(rig), name)
    return Shown(moved, _describe(moved))


def _describe(sequence: Pace) -> str:
    return f"{sequence.name}  {sequence.seat}  {sequence.cursor} of {len(sequence.pieces)} sent"


@team.group()
def room() -> None:
    """Talk in the rig's chatroom. It starts no turn."""


@room.command(cls=Verb)
@masks_tokens
def say(context: CommandContext, rig: str, topic: str, speaker: str, text: str) -> Shown:
    """Add a line to a topic."""
    line = Store.of(context).change(rig, sending.say_in_room, topic, speaker, text).room[-1]
    return Shown(line, _room_line(line))


@room.command(cls=Verb)
def history(context: CommandContext, rig: str, topic: str | None) -> Shown:
    """Read the room or one topic, oldest first."""
    lines = sending.room_history(Store.of(context).read(rig), topic)
    return Shown(lines, map(_room_line, lines))


@room.command(cls=Verb)
@click.option(
    "--seconds", type=click.FloatRange(0), default=10, show_default=True, help="How long to wait."
)
async def wait(context: CommandContext, rig: str, topic: str, seconds: float) -> Shown:
    """Wait for a new line in a topic, and show it. Silence is a failure."""
    line = await sending.wait_in_room(Store.of(context), rig, topic, seconds)
    return Shown(line, _room_line(line))


def _room_line(line: RoomLine) -> str:
    return f"{line.at}  #{line.topic}  {one_line(line.speaker, 60)}: {indented(line.text)}"
