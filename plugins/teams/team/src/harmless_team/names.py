"""What names, addresses and texts may be. A name that passes cannot be a path."""

import re
from collections.abc import Callable, Iterable
from typing import Protocol, TypeVar

from harmless_hookspecs import ConfigError, HarmlessError, did_you_mean, printable
from harmless_plumbing import composed, is_name, twin_of

MAX_NAME = 64
MAX_TEXT = 100_000
NAME = r"[\w\xa0-\U0010ffff][\w.\xa0-\U0010ffff-]*"
"""As stored. `check_name` is stricter, since a pattern cannot tell a mark."""
WORDS = "[A-Za-z0-9][A-Za-z0-9_]*(?:-[A-Za-z0-9_]+)*"
"""A part of an address, in which a dot has a meaning. It also names branches and tmux sessions."""

S = TypeVar("S", bound=str)


class TeamError(HarmlessError):
    """A verb was refused, and nothing was changed."""

    def __init__(self, message: str) -> None:
        super().__init__(printable(message))


class UnknownName(TeamError):
    """There is no such rig, seat, row or other record, which is bad usage."""

    exit_code = ConfigError.exit_code


class Numbered(Protocol):
    @property
    def id(self) -> str: ...


def quoted(text: str) -> str:
    return repr(text if len(text) <= 80 else text[:80] + "...")


def check_name(name: str, kind: str) -> str:
    """Returns it as it is stored."""
    allowed = "letters and digits, with _, - or dots among them."
    return _checked(composed(name), kind, is_name, allowed)


def check_part(name: str, kind: str) -> str:
    """The name of a rig, a pod or a seat, or a session's id."""
    allowed = "ASCII letters and digits, joined by _ or single hyphens."
    return _checked(name, kind, re.compile(WORDS).fullmatch, allowed)


def _checked(name: str, kind: str, fits: Callable[[str], object], allowed: str) -> str:
    if len(name) > MAX_NAME or not fits(name):
        raise TeamError(f"{quoted(name)} cannot name a {kind}. Use up to {MAX_NAME} {allowed}")
    return name


def refuse_twin(name: str, kind: str, names: Iterable[str]) -> None:
    """For a new name only: twins that are stored already must still open."""
    if twin := twin_of(name, names):
        raise TeamError(f"{name} differs only in case from the {kind} {twin}. Choose another name.")


def check_text(text: str, what: str) -> str:
    if not text.strip():
        raise TeamError(f"The {what} is blank. Give some text.")
    if len(text) > MAX_TEXT:
        raise TeamError(
            f"The {what} is over {MAX_TEXT:,} characters. Put it in a file and name the file."
        )
    return text


def check_choice(word: str, choices: tuple[S, ...], what: str) -> S:
    if word not in choices:
        raise TeamError(
            f"{quoted(word)} is no {what}.{did_you_mean(word, choices)} "
            f"Use one of {', '.join(choices)}."
        )
    return word


def split_address(reference: str) -> tuple[str, str, str]:
    """The pod, the seat and the rig, which is "" if the reference names none.

    With no dot, the pod ends at the first hyphen. Any other split gives the same address.
    """
    place, at, rig = reference.partition("@")
    pod, _, seat = place.partition("." if "." in place else "-")
    if not all(re.fullmatch(WORDS, part) for part in (pod, seat, *[rig] * bool(at))):
        raise TeamError(f"{quoted(reference)} is no seat address. Write POD-SEAT@RIG or POD.SEAT.")
    return check_part(pod, "pod"), check_part(seat, "seat"), rig


def full_address(rig: str, reference: str) -> str:
    """The address that records store, whether or not there is such a seat."""
    pod, seat, named = split_address(reference)
    if named not in ("", rig):
        raise TeamError(f"{reference} belongs to the rig {named}. Name a seat of {rig}.")
    return f"{pod}-{seat}@{rig}"


def next_id(records: Iterable[Numbered]) -> str:
    return str(max((int(record.id) for record in records), default=0) + 1)
