"""`harmless machine`"""

import inspect
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager

import click

from harmless_core import ListingGroup
from harmless_hookspecs import CommandContext, HarmlessError
from harmless_plumbing import json_option

from ..commands import team
from ..commands.shared import show
from ..store import ContextElsewhere
from .copying import copy_file
from .registry import Registry

_name = click.argument("name")


def _registry(context: CommandContext) -> Registry:
    return Registry(context.harness.data_dir)


@click.group(cls=ListingGroup)
def machine() -> None:
    """Work on the teams of other hosts, whose data folders you can reach from here."""


@machine.command()
@_name
@click.argument("directory")
@json_option
@click.pass_obj
def add(context: CommandContext, name: str, directory: str, as_json: bool) -> None:
    """Record a name, and the absolute path of that host's Harmless data."""
    added = _registry(context).add(name, directory)
    show(context, added, f"Recorded {name}, at {added.directory}.", as_json)


@machine.command("list")
@json_option
@click.pass_obj
def list_machines(context: CommandContext, as_json: bool) -> None:
    """List the machines."""
    machines = _registry(context).machines()
    show(context, list(machines.values()), machines, as_json)


@machine.command("show")
@_name
@json_option
@click.pass_obj
def show_one(context: CommandContext, name: str, as_json: bool) -> None:
    """Show a machine's directory."""
    found = _registry(context).find(name)
    show(context, found, f"{name}  {found.directory}", as_json)


@machine.command()
@_name
@json_option
@click.pass_obj
def remove(context: CommandContext, name: str, as_json: bool) -> None:
    """Forget a machine. Its directory stays."""
    gone = _registry(context).remove(name)
    show(context, gone, f"Forgot {name}. {gone.directory} stays.", as_json)


@machine.command(context_settings={"allow_interspersed_args": False})
@_name
@click.argument("words", metavar="VERB [ARGUMENTS]...", nargs=-1, required=True)
@click.pass_context
def call(invocation: click.Context, name: str, words: tuple[str, ...]) -> object:
    """Run one verb of `harmless team` on a machine's data."""
    context: CommandContext = invocation.obj
    elsewhere = ContextElsewhere.of(context, _registry(context).find(name).root())
    arguments = list(words[1:] if words[0] == "team" else words)
    path = f"{invocation.command_path} {name}"
    with _suggesting_there(name), team.make_context(path, arguments, obj=elsewhere) as parsed:
        outcome = team.invoke(parsed)
    return _finish(name, outcome) if inspect.isawaitable(outcome) else outcome


async def _finish(name: str, outcome: Awaitable[object]) -> object:
    with _suggesting_there(name):
        return await outcome


@contextmanager
def _suggesting_there(name: str) -> Iterator[None]:
    """A verb's error must not suggest a command that would act on this host's teams."""
    try:
        yield
    except HarmlessError as error:
        error.args = (str(error).replace("`harmless team ", f"`harmless machine call {name} "),)
        raise


@machine.command()
@click.argument("source")
@click.argument("target")
@click.argument("path")
@json_option
@click.pass_obj
def copy(context: CommandContext, source: str, target: str, path: str, as_json: bool) -> None:
    """Copy one file, such as teams/starter.json, from one machine to another."""
    registry = _registry(context)
    new = copy_file(registry.find(source), registry.find(target), path)
    show(context, {"path": new}, f"Copied {path} from {source} to {target}.", as_json)
