"""`harmless profile`."""

import os

import click

from harmless_core import ListingGroup
from harmless_hookspecs import CommandContext
from harmless_plumbing import Shown, Verb

from ..profiles import Profile, Profiles, switch_profile
from ..seats import find_seat
from ..store import Store
from .arguments import runtime_argument


@click.group(cls=ListingGroup)
def profile() -> None:
    """Name a runtime and the variable that holds its token, for a team's seats."""


@profile.command(cls=Verb)
@runtime_argument
def add(context: CommandContext, name: str, runtime: str, variable: str) -> Shown:
    """Record a profile. VARIABLE is a variable's name: the token is never stored."""
    return _shown(_profiles(context).add(name, runtime, variable))


@profile.command("list", cls=Verb)
def list_profiles(context: CommandContext) -> Shown:
    """List the profiles."""
    every = _profiles(context).all()
    return Shown(list(map(_facts, every)), map(_describe, every))


@profile.command("show", cls=Verb)
def show_profile(context: CommandContext, name: str) -> Shown:
    """Show a profile, and whether its variable is set."""
    return _shown(_profiles(context).find(name))


@profile.command(cls=Verb)
def remove(context: CommandContext, name: str) -> Shown:
    """Forget a profile. A seat that names it keeps the name and its session."""
    _profiles(context).remove(name)
    return Shown({"removed": name}, f"Removed the profile {name}.")


@profile.command(cls=Verb)
def switch(context: CommandContext, seat: str, name: str) -> Shown:
    """Point an occupied seat at a profile of its runtime."""
    rig = Store.of(context).change_seat(seat, switch_profile, _profiles(context).find(name))
    switched = find_seat(rig, seat)
    return Shown(switched, f"{switched.address} now has the profile {name}.")


def _profiles(context: CommandContext) -> Profiles:
    return Profiles(context.harness.data_dir)


def _shown(found: Profile) -> Shown:
    return Shown(_facts(found), _describe(found))


def _facts(found: Profile) -> dict[str, object]:
    is_set = bool(os.environ.get(found.variable))
    return {"name": found.name, "runtime": found.runtime, "variable": found.variable, "set": is_set}


def _describe(found: Profile) -> str:
    state = "set" if _facts(found)["set"] else "not set"
    return f"{found.name}  {found.runtime}  {found.variable} ({state})"
