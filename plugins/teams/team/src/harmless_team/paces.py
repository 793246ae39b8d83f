"""Paces: a sequence of texts for one seat, sent a piece at a time."""

from harmless_hookspecs import replace

from .names import TeamError, UnknownName, check_name, check_text, quoted
from .records import Pace, Rig
from .seats import find_seat


def start_pace(rig: Rig, name: str, seat: str) -> Rig:
    check_name(name, "pace")
    if any(pace.name == name for pace in rig.paces):
        raise TeamError(f"The rig {rig.name} already has a pace {name}. Choose another name.")
    return replace(rig, paces=(*rig.paces, Pace(name, find_seat(rig, seat).address)))


def find_pace(rig: Rig, name: str) -> Pace:
    for pace in rig.paces:
        if pace.name == name:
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
