"""`harmless profile`."""

import os

import click

from harmless_core import ListingGroup
from harmless_hookspecs import CommandContext
from harmless_plumbing import json_option

from ..profiles import Profile, Profiles, switch_profile
from ..records import RUNTIMES
from ..seats import find_seat
from ..store import Store
from .shared import show


@click.group(cls=ListingGroup)
def profile() -> None:
    """Name a runtime and the variable that holds its token, for a team's seats."""


@profile.command()
@click.argument("name")
@click.argument("runtime", type=click.Choice(RUNTIMES, case_sensitive=False), metavar="RUNTIME")
@click.argument("variable")
@json_option
@click.pass_obj
def add(context: CommandContext, name: str, runtime: str, variable: str, as_json: bool) -> None:
    """Record a profile. VARIABLE is a variable's name: the token is never stored."""
    _show(context, _profiles(context).add(name, runtime, variable), as_json)


@profile.command("list")
@json_option
@click.pass_obj
def list_profiles(context: CommandContext, as_json: bool) -> None:
    """List the profiles."""
    every = _profiles(context).all()
    show(context, list(map(_facts, every)), map(_describe, every), as_json)


@profile.command("show")
@click.argument("name")
@json_option
@click.pass_obj
def show_profile(context: CommandContext, name: str, as_json: bool) -> None:
    """Show a profile, and whether its variable is set."""
    _show(context, _profiles(context).find(name), as_json)


@profile.command()
@click.argument("name")
@json_option
@click.pass_obj
def remove(context: CommandContext, name: str, as_json: bool) -> None:
    """Forget a profile. A seat that names it keeps the name and its session."""
    _profiles(context).remove(name)
    show(context, {"removed": name}, f"Removed the profile {name}.", as_json)


@profile.command()
@click.argument("seat")
@click.argument("name")
@json_option
@click.pass_obj
def switch(context: CommandContext, seat: str, name: str, as_json: bool) -> None:
    """Point an occupied seat at a profile of its runtime."""
    store = Store.of(context)
    rig = store.change(store.rig_of(seat), switch_profile, seat, _profiles(context).find(name))
    switched = find_seat(rig, seat)
    show(context, switched, f"{switched.address} now has the profile {name}.", as_json)


def _profiles(context: CommandContext) -> Profiles:
    return Profiles(context.harness.data_dir)


def _show(context: CommandContext, found: Profile, as_json: bool) -> None:
    show(context, _facts(found), _describe(found), as_json)


def _facts(found: Profile) -> dict[str, object]:
    is_set = bool(os.environ.get(found.variable))
    return {"name": found.name, "runtime": found.runtime, "variable": found.variable, "set": is_set}


def _describe(found: Profile) -> str:
    state = "set" if _facts(found)["set"] else "not set"
    return f"{found.name}  {found.runtime}  {found.variable} ({state})"
