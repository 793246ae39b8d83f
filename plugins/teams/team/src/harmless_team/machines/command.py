"""`harmless machine`"""

import inspect
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager

import click

from harmless_core import ListingGroup
from harmless_hookspecs import CommandContext, HarmlessError
from harmless_plumbing import Shown, Verb

from ..command import team
from ..store import ContextElsewhere
from .copying import copy_file
from .registry import Registry


def _registry(context: CommandContext) -> Registry:
    return Registry(context.harness.data_dir)


@click.group(cls=ListingGroup)
def machine() -> None:
    """Work on the teams of other hosts, whose data folders you can reach from here."""


@machine.command(cls=Verb)
def add(context: CommandContext, name: str, directory: str) -> Shown:
    """Record a name, and the absolute path of that host's Harmless data."""
    added = _registry(context).add(name, directory)
    return Shown(added, f"Recorded {name}, at {added.directory}.")


@machine.command("list", cls=Verb)
def list_machines(context: CommandContext) -> Shown:
    """List the machines."""
    machines = _registry(context).machines()
    return Shown(list(machines.values()), machines)


@machine.command("show", cls=Verb)
def show_one(context: CommandContext, name: str) -> Shown:
    """Show a machine's directory."""
    found = _registry(context).find(name)
    return Shown(found, f"{name}  {found.directory}")


@machine.command(cls=Verb)
def remove(context: CommandContext, name: str) -> Shown:
    """Forget a machine. Its directory stays."""
    gone = _registry(context).remove(name)
    return Shown(gone, f"Forgot {name}. {gone.directory} stays.")


@machine.command(context_settings={"allow_interspersed_args": False})
@click.argument("name")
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


@machine.command(cls=Verb)
def copy(context: CommandContext, source: str, target: str, path: str) -> Shown:
    """Copy one file, such as teams/starter.json, from one machine to another."""
    registry = _registry(context)
    new = copy_file(registry.find(source), registry.find(target), path)
    return Shown({"path": new}, f"Copied {path} from {source} to {target}.")
