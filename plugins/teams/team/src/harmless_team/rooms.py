"""The rig's chatroom. A line in it starts no turn."""

import asyncio

from harmless_hookspecs import replace
from harmless_plumbing import timestamp

from .names import TeamError, check_name, check_text
from .records import Rig, RoomLine
from .store import Store

_POLL_SECONDS = 0.05


def say_in_room(rig: Rig, topic: str, speaker: str, text: str) -> Rig:
    line = RoomLine(
        check_name(topic, "topic"),
        check_text(speaker, "speaker"),
        check_text(text, "line"),
        timestamp(),
    )
    return replace(rig, room=(*rig.room, line))


def room_history(rig: Rig, topic: str | None = None) -> list[RoomLine]:
    if topic is None:
        return list(rig.room)
    check_name(topic, "topic")
    return [line for line in rig.room if line.topic == topic]


async def wait_in_room(store: Store, name: str, topic: str, seconds: float) -> RoomLine:
    """The first line that is said in a topic from now on."""
    stamp = store.stamp(name)
    heard = room_history(store.read(name), topic)
    clock = asyncio.get_running_loop().time
    deadline = clock() + seconds
    while clock() < deadline:
        await asyncio.sleep(_POLL_SECONDS)
        if stamp == (stamp := store.stamp(name)):
            continue
        lines = room_history(store.read(name), topic)
        # Compared line by line, because a restore may have shortened the room meanwhile.
        for index, line in enumerate(lines):
            if heard[index : index + 1] != [line]:
                return line
        heard = lines
    raise TeamError(f"Nobody spoke in {topic} within {seconds:g} s. Wait longer with --seconds.")
