"""Profiles: a runtime, and the name of the variable that holds its token. Never the token."""

import os
from contextlib import suppress

from harmless_hookspecs import Harness, Record, replace

from .files import Registry
from .names import TeamError
from .records import VERSION, Rig, Runtime
from .seats import occupied_seat, put_seat


class Profile(Record, frozen=True):
    name: str
    runtime: Runtime
    variable: str


class _File(Record, frozen=True):
    version: int = VERSION
    profiles: tuple[Profile, ...] = ()


def profiles_of(harness: Harness) -> Registry[Profile]:
    return Registry(harness.data_dir / "profiles.json", _File, "profile", "harmless profile list")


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
        for profile in profiles_of(harness).all().values():
            if token := os.environ.get(profile.variable):
                harness.add_secret(profile.variable, token)
    return harness.scrub(text)
