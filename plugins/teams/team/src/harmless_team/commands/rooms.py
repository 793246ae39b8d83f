"""`harmless team room`."""

import click

from harmless_hookspecs import CommandContext, one_line
from harmless_plumbing import json_option

from .. import rooms
from ..records import RoomLine
from ..store import Store
from .masking import masks_tokens
from .shared import indented, show


@click.group()
def room() -> None:
    """Talk in the rig's chatroom. It starts no turn."""


@room.command()
@click.argument("rig")
@click.argument("topic")
@click.argument("speaker")
@click.argument("text")
@json_option
@click.pass_obj
@masks_tokens
def say(
    context: CommandContext, rig: str, topic: str, speaker: str, text: str, as_json: bool
) -> None:
    """Add a line to a topic."""
    line = Store.of(context).change(rig, rooms.say_in_room, topic, speaker, text).room[-1]
    show(context, line, _describe(line), as_json)


@room.command()
@click.argument("rig")
@click.argument("topic", required=False)
@json_option
@click.pass_obj
def history(context: CommandContext, rig: str, topic: str | None, as_json: bool) -> None:
    """Read the room or one topic, oldest first."""
    lines = rooms.room_history(Store.of(context).read(rig), topic)
    show(context, lines, map(_describe, lines), as_json)


@room.command()
@click.argument("rig")
@click.argument("topic")
@click.option(
    "--seconds", type=click.FloatRange(0), default=10, show_default=True, help="How long to wait."
)
@json_option
@click.pass_obj
async def wait(
    context: CommandContext, rig: str, topic: str, seconds: float, as_json: bool
) -> None:
    """Wait for a new line in a topic, and show it. Silence is a failure."""
    line = await rooms.wait_in_room(Store.of(context), rig, topic, seconds)
    show(context, line, _describe(line), as_json)


def _describe(line: RoomLine) -> str:
    return f"{line.at}  #{line.topic}  {one_line(line.speaker, 60)}: {indented(line.text)}"
