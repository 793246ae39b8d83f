"""Finding and running commands, the same way in a shell and in a session."""

import copy
import inspect
import io
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout, suppress
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, cast

import click

from harmless_hookspecs import CommandContext, ConfigError, HarmlessError

from .plugins.discovery import explain_failure
from .plugins.manifest import Entry
from .plugins.stand_ins import CommandStandIn, summary_of

if TYPE_CHECKING:
    from .harness import Harness
    from .startup import Startup


class Loader:
    """A command that is imported when this is called."""

    def __init__(self, name: str, load: Callable[[], Any], summary: Callable[[], str]) -> None:
        self.additions: Mapping[str, Loader] = {}
        self._name, self._load, self._summary = name, load, summary

    def __call__(self) -> click.Command:
        command = _checked(self._name, self._load)
        if self.additions and isinstance(command, click.Group):
            # Other plugins' subcommands. The group's own keep their names.
            command = copy.copy(command)
            added = {name: _or_its_error(name, load) for name, load in self.additions.items()}
            command.commands = {**added, **command.commands}
        return command

    def summary(self) -> str:
        try:
            return self._summary()
        except HarmlessError as error:
            return str(error)


async def find_commands(harness: "Harness") -> dict[str, Loader]:
    """Each command by name, not yet imported."""
    commands: dict[str, Loader] = {}
    subcommands: dict[str, dict[str, Loader]] = {}
    for entry in harness.startup.commands:
        group, _, name = entry.name.rpartition(".")
        place = subcommands.setdefault(group, {}) if group else commands
        place[name] = Loader(entry.name, entry.load, partial(_summary, harness.startup, entry))
    kind: Any = click.Command
    registered = await harness.hooks.merge("register_commands", kind, harness=harness)
    for name, found in registered.items():
        load = found.load if isinstance(found, CommandStandIn) else partial(lambda c: c, found)
        commands[name] = Loader(name, load, partial(summary_of, found))
    for group in subcommands.keys() & commands.keys():
        commands[group].additions = subcommands[group]
    return commands


async def run_command(
    command: click.Command, name: str, arguments: Sequence[str], context: CommandContext
) -> int:
    """Run a command and return its exit code. Bad usage raises `ConfigError`."""
    harness = cast("Harness", context.harness)
    owner = harness.journal.owner(getattr(command.callback, "__module__", ""))
    with harness.hooks.blaming(owner, f"the command {name!r}", OSError, SystemExit):
        return await _run(command, name, arguments, context)


async def _run(
    command: click.Command, name: str, arguments: Sequence[str], context: CommandContext
) -> int:
    printed = io.StringIO()
    try:
        try:
            # click prints help on stdout. Nothing else can run until the redirection ends.
            with redirect_stdout(printed):
                parsed = command.make_context(
                    name, list(arguments), obj=context, help_option_names=["-h", "--help"]
                )
                with parsed:
                    outcome = command.invoke(parsed)
        finally:
            if printed.getvalue():
                context.print(printed.getvalue().rstrip("\n"))
        if inspect.isawaitable(outcome):
            outcome = await outcome
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.exceptions.NoArgsIsHelpError as error:
        context.print(error.format_message())
        return error.exit_code
    except click.UsageError as error:
        raise usage_error(error, name) from None
    except click.ClickException as error:
        raise HarmlessError(error.format_message()) from None
    except HarmlessError as error:
        error.args = (hinted(error, context.harness.hint),)
        raise
    except OSError as error:
        if not error.filename:
            raise
        raise HarmlessError(f"{error.filename}: {error.strerror}.") from error
    return outcome if type(outcome) is int else 0


def with_flags(harness: "Harness", text: str) -> str:
    """See `Harness.hint`."""
    known = {"chat", *(point.name for point in harness.startup.commands)}

    def complete(found: re.Match[str]) -> str:
        command = found[1]
        if command not in known and not command.startswith("-"):  # It is the English word.
            return found[0]
        answers = harness.hooks.at_once(
            "repeat_flags", {"harness": harness, "command": command}, [str]
        )
        flags = list(chain(*answers))
        if command.startswith("-") and command in flags:  # It has them already.
            return found[0]
        return shlex.join(["harmless", *flags, command])

    return re.sub(r"(?<![\w./-])harmless ([\w-]+)", complete, text)


def hinted(error: HarmlessError, hint: Callable[[str], str]) -> str:
    """Only a command in backticks gets the flags: the rest may quote the user or a model."""
    return re.sub(r"`harmless [\w-]+", lambda found: hint(found[0]), str(error))


def usage_error(error: click.UsageError, name: str) -> ConfigError:
    path = error.ctx.command_path if error.ctx else name
    said = error.format_message()
    stop = "" if said.endswith((".", "?", "?)")) else "."
    return ConfigError(f"{said}{stop} See `{path} --help`.")


def _summary(startup: "Startup", wanted: Entry) -> str:
    """The first that is missing from the manifest has all the others recorded with it."""
    manifest = startup.manifest
    if (known := manifest.checked(wanted).summary) is not None:
        return known
    for entry in startup.commands:
        if "." not in entry.name and manifest.checked(entry).summary is None:
            with suppress(HarmlessError):
                manifest.keep(entry, None, summary_of(_checked(entry.name, entry.load)))
    manifest.save()
    return summary_of(_checked(wanted.name, wanted.load))


def _or_its_error(name: str, load: Loader) -> click.Command:
    """A subcommand that does not load must leave the rest of its group usable."""
    try:
        return load()
    except HarmlessError as error:
        message = str(error)

    @click.command(name, help=message, context_settings={"ignore_unknown_options": True})
    @click.argument("arguments", nargs=-1)
    def broken(arguments: Sequence[str]) -> None:
        raise HarmlessError(message)

    return broken


def _checked(name: str, load: Callable[[], Any]) -> click.Command:
    try:
        command = load()
    except (Exception, SystemExit) as error:
        raise HarmlessError(
            f"The command {name!r} did not load: {explain_failure(error)}"
        ) from error
    if not isinstance(command, click.Command):
        raise HarmlessError(f"The command {name!r} is not a click command.")
    return command
