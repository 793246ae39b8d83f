"""Profiles: a runtime, and the name of the variable that holds its token. Never the token."""

import os
import re
from contextlib import suppress
from pathlib import Path

from harmless_hookspecs import Harness, Record, did_you_mean, replace

from .files import locked, read_record, write_record
from .names import MAX_NAME, TeamError, UnknownName, check_choice, quoted
from .records import RUNTIMES, VERSION, Rig, Runtime
from .seats import occupied_seat, put_seat


class Profile(Record, frozen=True):
    name: str
    runtime: Runtime
    variable: str


class _File(Record, frozen=True):
    version: int = VERSION
    profiles: tuple[Profile, ...] = ()


class Profiles:
    def __init__(self, data_dir: Path) -> None:
        self.path = data_dir / "profiles.json"

    def all(self) -> tuple[Profile, ...]:
        try:
            return read_record(self.path, _File).profiles
        except FileNotFoundError:
            return ()

    def find(self, name: str) -> Profile:
        known = {profile.name: profile for profile in self.all()}
        if _check_name(name) not in known:
            near = did_you_mean(name, known)
            raise UnknownName(f"There is no profile {name}.{near} See `harmless profile list`.")
        return known[name]

    def add(self, name: str, runtime: str, variable: str) -> Profile:
        profile = Profile(
            _check_name(name), check_choice(runtime, RUNTIMES, "runtime"), _check_variable(variable)
        )
        with locked(self.path):
            others = self.all()
            if any(other.name == name for other in others):
                raise TeamError(f"There is already a profile {name}. Remove it first.")
            write_record(self.path, _File(profiles=(*others, profile)))
        return profile

    def remove(self, name: str) -> Profile:
        gone = self.find(name)
        with locked(self.path):
            others = tuple(profile for profile in self.all() if profile.name != name)
            write_record(self.path, _File(profiles=others))
        return gone


def switch_profile(rig: Rig, reference: str, profile: Profile) -> Rig:
    seat = occupied_seat(rig, reference)
    if (runtime := seat.runtime or "harmless") != profile.runtime:
        raise TeamError(
            f"{seat.address} runs {runtime}, and the profile {profile.name} is for "
            f"{profile.runtime}. Choose a profile of the seat's runtime."
        )
    return put_seat(rig, replace(seat, profile=profile.name))


def without_tokens(harness: Harness, text: str) -> str:
    """Mask the profiles' tokens, and the secrets that the harness knows."""
    with suppress(TeamError):
        for profile in Profiles(harness.data_dir).all():
            if token := os.environ.get(profile.variable):
                harness.add_secret(profile.variable, token)
    return harness.scrub(text)


def _check_name(name: str) -> str:
    if not re.fullmatch(f"[a-z0-9]{{1,{MAX_NAME}}}", name):
        raise TeamError(
            f"{quoted(name)} cannot name a profile. "
            f"Use up to {MAX_NAME} lower-case letters and digits."
        )
    return name


def _check_variable(variable: str) -> str:
    """What is refused is not repeated, since it may be the token that `$NAME` expanded to."""
    shaped = len(variable) <= MAX_NAME and re.fullmatch("[A-Z_][A-Z0-9_]*", variable)
    if not shaped or (variable not in os.environ and variable in os.environ.values()):
        raise TeamError(
            "Give the name of the variable that holds the token, such as WORK_API_KEY: "
            "in capitals, with no $, and never the token itself."
        )
    return variable
