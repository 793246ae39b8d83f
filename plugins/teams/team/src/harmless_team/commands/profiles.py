"""`harmless profile`."""

import os
import re

import click

from harmless_core import ListingGroup
from harmless_hookspecs import CommandContext
from harmless_plumbing import Shown, Verb

from ..names import MAX_NAME, TeamError, check_name
from ..profiles import Profile, profiles_of, switch_profile
from ..records import Runtime
from ..seats import find_seat
from ..store import Store
from .shared import runtime_argument


@click.group(cls=ListingGroup)
def profile() -> None:
    """Name a runtime and the variable that holds its token, for a team's seats."""


@profile.command(cls=Verb)
@runtime_argument
def add(context: CommandContext, name: str, runtime: Runtime, variable: str) -> Shown:
    """Record a profile. VARIABLE is a variable's name: the token is never stored."""
    added = Profile(check_name(name, "profile"), runtime, _check_variable(variable))
    return _shown(profiles_of(context.harness).add(added))


@profile.command("list", cls=Verb)
def list_profiles(context: CommandContext) -> Shown:
    """List the profiles."""
    every = profiles_of(context.harness).all().values()
    return Shown(list(map(_facts, every)), map(_describe, every))


@profile.command("show", cls=Verb)
def show_profile(context: CommandContext, name: str) -> Shown:
    """Show a profile, and whether its variable is set."""
    return _shown(profiles_of(context.harness).find(name))


@profile.command(cls=Verb)
def remove(context: CommandContext, name: str) -> Shown:
    """Forget a profile. A seat that names it keeps the name and its session."""
    profiles_of(context.harness).remove(name)
    return Shown({"removed": name}, f"Removed the profile {name}.")


@profile.command(cls=Verb)
def switch(context: CommandContext, seat: str, name: str) -> Shown:
    """Point an occupied seat at a profile of its runtime."""
    rig = Store.of(context).change_seat(
        seat, switch_profile, profiles_of(context.harness).find(name)
    )
    switched = find_seat(rig, seat)
    return Shown(switched, f"{switched.address} now has the profile {name}.")


def _shown(found: Profile) -> Shown:
    return Shown(_facts(found), _describe(found))


def _facts(found: Profile) -> dict[str, object]:
    is_set = bool(os.environ.get(found.variable))
    return {"name": found.name, "runtime": found.runtime, "variable": found.variable, "set": is_set}


def _describe(found: Profile) -> str:
    state = "set" if _facts(found)["set"] else "not set"
    return f"{found.name}  {found.runtime}  {found.variable} ({state})"


def _check_variable(variable: str) -> str:
    """What is refused is not repeated, since it may be the token that `$NAME` expanded to."""
    shaped = len(variable) <= MAX_NAME and re.fullmatch("[A-Z_][A-Z0-9_]*", variable)
    if not shaped or (variable not in os.environ and variable in os.environ.values()):
        raise TeamError(
            "Give the name of the variable that holds the token, such as WORK_API_KEY: "
            "in capitals, with no $, and never the token itself."
        )
    return variable
