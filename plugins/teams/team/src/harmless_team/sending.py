"""Sending text to seats or to the rig's chatroom, and reading it back. No turn is started."""

import asyncio
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import click

from harmless_hookspecs import (
    HarmlessError,
    Harness,
    LiveStatus,
    UserMessage,
    Value,
    live_status,
    printable,
    replace,
)
from harmless_plumbing import composed, timestamp

from .names import TeamError, UnknownName, check_name, check_text, quoted, refuse_twin
from .profiles import without_tokens
from .records import Pace, Rig, RoomLine, Seat, Sent
from .seats import find_seat, is_process_id, is_running, occupied_seat, records_of
from .store import Store

_BUSY = {"working": "in the middle of a turn", "waiting": "at a permission question"}
TAIL_BYTES = 256_000

# The question is still open if only its choices follow it.
_PERMISSION = re.compile(r"Allow this tool\?.*(\n[^\w\n]*(\d+[.)].*)?)*\Z")
_DIALOG_CHARACTERS = 2000
_POLL_SECONDS = 0.05


class Capture(Value, frozen=True):
    seat: str
    text: str
    """The screen, or the seat's transcript if it has none."""
    pending: tuple[str, ...] = ()
    """What waits in a Harmless session's inbox."""
    activity: LiveStatus | None = None


def find_targets(rig: Rig, target: str) -> list[Seat]:
    """The seats of a comma-separated list, each of which is a seat, a pod, the rig or `*`."""
    pods = {rig.name: rig.seats, "*": rig.seats} | {pod.name: pod.seats for pod in rig.pods}
    seats: list[Seat] = []
    for part in map(str.strip, target.split(",")):
        if part not in pods and not {".", "-"} & set(part):
            raise TeamError(
                f"{quoted(part)} is no seat or pod of {rig.name}. "
                f"Give POD.SEAT or one of {', '.join(pods)}."
            )
        seats += pods[part] if part in pods else [find_seat(rig, part)]
    if not seats:
        raise TeamError(f"The rig {rig.name} has no seats. Add one with `harmless team grow`.")
    return list(dict.fromkeys(seats))


def send_text(
    harness: Harness, name: str, target: str, text: str, *, sender: str, queue: bool = False
) -> list[Sent]:
    """Send to all of `target`, or to none if one cannot take it.

    With `queue`, a busy Harmless session is no obstacle: it gets the text after its current step.
    """
    return send_planned(harness, name, lambda rig: (rig, target, text), sender=sender, queue=queue)


def send_planned(
    harness: Harness,
    name: str,
    plan: Callable[[Rig], tuple[Rig, str, str]],
    *,
    sender: str,
    queue: bool = False,
) -> list[Sent]:
    """`plan` gives the rig as it is to be after the send, the target and the text."""
    sent: list[Sent] = []
    failures: list[str] = []

    def send(before: Rig) -> Rig:
        rig, target, text = plan(before)
        text = (
            without_tokens(harness, check_text(text, "message")).encode(errors="replace").decode()
        )
        seats = find_targets(rig, target)
        active = {} if queue else live_status(harness)
        screens = [_way_in(harness, rig, seat, active) for seat in seats]
        for seat, screen in zip(seats, screens, strict=True):
            try:
                if any(line.session == seat.session for line in sent):
                    pass  # It sits in two seats, and hears the text once.
                elif screen:
                    append_to_screen(screen, text)
                else:
                    harness.send(seat.session, UserMessage(text, source=sender))
                sent.append(Sent(seat.address, seat.runtime, seat.session, text))
            except (OSError, HarmlessError) as error:
                failures.append(f"{seat.address} did not get the text: {error}.")
        return replace(rig, transcript=(*rig.transcript, *sent)) if sent else before

    Store(harness.data_dir).change(name, send)
    if failures:
        reached = ", ".join(line.seat for line in sent) or "nobody"
        raise TeamError(f"{' '.join(failures)} It reached {reached}. Send it again to the rest.")
    return sent


def capture_seat(harness: Harness, rig: Rig, reference: str) -> Capture:
    seat = _present(harness, rig, reference)
    if _is_harmless(seat):
        stored = harness.read_session(seat.session)
        said = (
            f"[{getattr(message, 'source', None) or message.__struct_config__.tag}] {message.text}"
            for message in stored.transcript
            if message.text
        )
        pending = tuple(message.text for message in stored.pending)
        activity = live_status(harness).get(seat.session)
        return Capture(seat.address, without_tokens(harness, "\n".join(said)), pending, activity)
    if screen := screen_file(seat):
        return Capture(seat.address, without_tokens(harness, read_screen(screen)))
    sent = records_of(rig, reference, rig.transcript)
    return Capture(seat.address, "\n".join(line.text for line in sent))


def screens_of(store: Store, name: str, target: str) -> list[Path]:
    """The files that a send would change. A send that will be refused changes none."""
    with suppress(TeamError):
        return list(filter(None, map(screen_file, find_targets(store.read(name), target))))
    return []


def _way_in(harness: Harness, rig: Rig, seat: Seat, active: dict[str, LiveStatus]) -> Path | None:
    """The seat's screen, or None for an inbox. Raises if the seat cannot take text now."""
    _present(harness, rig, seat.address)
    if _is_harmless(seat):
        if busy := _BUSY.get(active.get(seat.session, "idle")):
            raise TeamError(
                f"{seat.address} is {busy}, so nothing was sent. Try again later, "
                "or use --queue to leave the text for its next step."
            )
        return None
    screen = screen_file(seat)
    if screen is None:
        raise TeamError(
            f"{seat.address} has no screen, so nothing was sent. "
            "Adopt a terminal's log file, or a folder with a screen.txt."
        )
    last = next((line for line in reversed(rig.transcript) if line.session == seat.session), None)
    if waits_at := hindrance(read_screen(screen), last.text if last else ""):
        raise TeamError(f"{seat.address} is at {waits_at}, so nothing was sent. Answer it first.")
    return screen


def _present(harness: Harness, rig: Rig, reference: str) -> Seat:
    seat = occupied_seat(rig, reference)
    if not is_running(harness.data_dir, seat.runtime, seat.session):
        raise TeamError(
            f"The session in {seat.address} is gone. "
            f"Clear it with `harmless team recover {seat.address}`."
        )
    return seat


def _is_harmless(seat: Seat) -> bool:
    return seat.runtime in ("harmless", "")


def screen_file(seat: Seat) -> Path | None:
    """A terminal's log, or a screen.txt.

    None for a process, and for anything but a regular file that is already there.
    """
    if is_process_id(seat.session) or not os.path.isabs(seat.session):
        return None
    path = Path(seat.session)
    if seat.runtime != "terminal" or path.is_dir():
        path /= "screen.txt"
    return path if path.is_file() else None


def read_screen(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(max(os.fstat(file.fileno()).st_size - TAIL_BYTES, 0))
        return click.unstyle(file.read().decode(errors="replace")).replace("\r\n", "\n")


def hindrance(screen: str, last_sent: str = "") -> str | None:
    """What the screen waits at, if anything. Text that we put there ourselves asks nothing."""
    screen = screen.rstrip()
    if last_sent and screen.endswith(printable(last_sent).rstrip()):
        return None
    if _PERMISSION.search(screen[-_DIALOG_CHARACTERS:]):
        return "a permission question"
    return "a prompt" if screen.endswith(">") else None


def append_to_screen(path: Path, text: str) -> None:
    """Add the text on lines of its own, and check that it is there."""
    line = printable(text).encode() + b"\n"
    with path.open("a+b") as file:
        start = file.seek(max(file.tell() - 1, 0))
        file.write((b"" if file.read(1) in (b"", b"\n") else b"\n") + line)
    with path.open("rb") as file:
        file.seek(start)
        if line not in file.read():
            raise OSError(f"the text is not in {path} after it was written")


def start_pace(rig: Rig, name: str, seat: str) -> Rig:
    name = check_name(name, "pace")
    refuse_twin(name, "pace", (each.name for each in rig.paces))
    if any(pace.name == name for pace in rig.paces):
        raise TeamError(f"The rig {rig.name} already has a pace {name}. Choose another name.")
    return replace(rig, paces=(*rig.paces, Pace(name, find_seat(rig, seat).address)))


def find_pace(rig: Rig, name: str) -> Pace:
    for pace in rig.paces:
        if pace.name == composed(name):
            return pace
    raise UnknownName(
        f"The rig {rig.name} has no pace {quoted(name)}. See `harmless team pace show {rig.name}`."
    )


def add_piece(rig: Rig, name: str, text: str) -> Rig:
    pace = find_pace(rig, name)
    return _put(rig, replace(pace, pieces=(*pace.pieces, check_text(text, "piece"))))


def next_piece(rig: Rig, name: str) -> tuple[Rig, str, str]:
    """The rig after one step, and the seat and the text to send for it."""
    pace = find_pace(rig, name)
    if pace.cursor == len(pace.pieces):
        raise TeamError(
            f"The pace {name} has no piece left to send. Add one with `harmless team pace add`."
        )
    return _put(rig, replace(pace, cursor=pace.cursor + 1)), pace.seat, pace.pieces[pace.cursor]


def _put(rig: Rig, changed: Pace) -> Rig:
    paces = (changed if pace.name == changed.name else pace for pace in rig.paces)
    return replace(rig, paces=tuple(paces))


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
    topic = check_name(topic, "topic")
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
