"""`harmless machine`: the teams of other hosts, whose data folders can be reached from here."""

import inspect
import os
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from harmless_core import ListingGroup, write_private
from harmless_hookspecs import CommandContext, HarmlessError, Record, is_inside
from harmless_plumbing import Shown, Verb

from .command import team
from .files import Registry, locked
from .names import TeamError, check_name
from .store import ContextElsewhere

MOST_BYTES = 100_000_000


class Machine(Record, frozen=True):
    name: str
    directory: str

    def root(self) -> Path:
        """A folder that is gone is not made again: its disk may only be unmounted."""
        if not os.path.isdir(self.directory):
            raise TeamError(
                f"{self.directory} is not a folder, so it cannot hold the data of {self.name}. "
                "Mount or create it first."
            )
        return Path(self.directory).resolve()


class _Machines(Record, frozen=True):
    machines: tuple[Machine, ...] = ()
    version: int = 1

    def __post_init__(self) -> None:
        if not all(os.path.isabs(machine.directory) for machine in self.machines):
            raise ValueError("a directory is not an absolute path")


def copy_file(source: Machine, target: Machine, path: str) -> Path:
    """Copy it whole or not at all, to the same place, and return the new file."""
    old, new = _within(source, path), _within(target, path)
    if not old.is_file():
        what = "is not a regular file" if old.exists() else "does not exist"
        raise TeamError(f"{path} {what} on {source.name}. Name one file.")
    if old.stat().st_size > MOST_BYTES:
        raise TeamError(f"{path} is over the limit of {MOST_BYTES:,} bytes. Copy it another way.")
    _require_vacant(target, new)
    data = old.read_bytes()
    # This is the lock that the team's verbs take, so a rig that they create meanwhile is safe.
    with locked(new):
        _require_vacant(target, new)
        write_private(new, data)
    return new


def _within(machine: Machine, path: str) -> Path:
    root = machine.root()
    if not path or path.startswith(("/", "~")) or ".." in Path(path).parts or "\0" in path:
        raise TeamError(
            f"{path!r:.200} is not a path inside a machine. "
            "Write it from the data folder, as in teams/starter.json."
        )
    if not is_inside(os.path.realpath(root / path), [root]):
        raise TeamError(f"{path} leaves {machine.name} through a link. Name a file inside it.")
    return root / path


def _require_vacant(machine: Machine, path: Path) -> None:
    if os.path.lexists(path):
        raise TeamError(f"{machine.name} already has {path}. To replace it, move it away first.")


def _registry(context: CommandContext) -> Registry[Machine]:
    path = context.harness.data_dir / "machines.json"
    return Registry(path, _Machines, "machine", "harmless machine list")


@click.group(cls=ListingGroup)
def machine() -> None:
    """Work on the teams of other hosts, whose data folders you can reach from here."""


@machine.command(cls=Verb)
def add(context: CommandContext, name: str, directory: str) -> Shown:
    """Record a name, and the absolute path of that host's Harmless data."""
    added = Machine(check_name(name, "machine"), os.path.normpath(directory))
    if not os.path.isabs(directory) or added.root() == Path("/"):
        raise TeamError(
            f"{directory!r:.200} cannot be a machine's directory. "
            "Give the absolute path of that host's Harmless data."
        )
    _registry(context).add(added)
    return Shown(added, f"Recorded {name}, at {added.directory}.")


@machine.command("list", cls=Verb)
def list_machines(context: CommandContext) -> Shown:
    """List the machines."""
    machines = _registry(context).all()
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
