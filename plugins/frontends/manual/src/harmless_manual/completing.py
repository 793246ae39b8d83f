"""What could come next on a command line. click follows the line; this adds our own values."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import copy
from itertools import islice

import click
from click.shell_completion import CompletionItem, ShellComplete, split_arg_string

from harmless_core import root_flags
from harmless_hookspecs import HarmlessError, Harness, one_line

from .pages import Commands, find_parts

Values = Callable[[], Mapping[str, str]]
"""Gives words, each with a description."""

_MOST_SESSIONS = 40
# A shell puts the word on the line as it is.
_PLAIN_WORD = re.compile(r"[\w@+=:,./-]+")
_SYNONYMS = {"resume": "session", "models": "model"}


async def complete(harness: Harness, line: str) -> list[tuple[str, str]]:
    """The words that could replace the last of `line`, each with a description."""
    # The sentinel makes a last word even after a space.
    *words, last = split_arg_string(f"{line}\0")
    last = last.removesuffix("\0")
    commands = await harness.commands()
    values = await _values(harness, commands, last)
    root = _Root(commands, values)
    root.params = [_knowing(flag, "", values) for flag in root_flags(harness)]
    items = ShellComplete(root, {}, "harmless", "").get_completions(words[1:], last)
    flag = last[: last.find("=") + 1] if last.startswith("-") else ""
    return [
        (flag + item.value, one_line(item.help or ""))
        for item in items
        if item.type == "plain" and _PLAIN_WORD.fullmatch(item.value)
    ]


async def _values(harness: Harness, commands: Commands, start: str) -> dict[str, Values]:
    connections: list[str] = []
    with suppress(HarmlessError):
        connections = sorted(await harness.connections())

    def sessions() -> dict[str, str]:
        typed = start.rpartition("=")[2]
        own = (s for s in harness.stored_sessions() if not s.parent and s.id.startswith(typed))
        return {summary.id: summary.title for summary in islice(own, _MOST_SESSIONS)}

    def models() -> dict[str, str]:
        used = {summary.model for summary in harness.stored_sessions() if summary.model}
        return dict.fromkeys([*(f"{name}/" for name in connections), *sorted(used)], "")

    return {
        "model": models,
        "connection": lambda: dict.fromkeys(connections, ""),
        "session": sessions,
        "plugin": lambda: {plugin.name: plugin.status for plugin in harness.plugins},
        "topic": lambda: {part.topic: part.kind for part in reversed(find_parts(commands))},
    }


class _Root(click.Group):
    def __init__(self, commands: Commands, values: Mapping[str, Values]) -> None:
        super().__init__("harmless", add_help_option=False)
        self._loaders, self._values = commands, values

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        """A group's own would import each command for its summary."""
        names = sorted(name for name in self._loaders if name.startswith(incomplete))
        items = [CompletionItem(name, help=self._loaders[name].summary()) for name in names]
        return items + click.Command.shell_complete(self, ctx, incomplete)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        with suppress(KeyError, HarmlessError):
            return self._taught(self._loaders[cmd_name](), cmd_name)
        return None

    def _taught(self, command: click.Command, top: str) -> click.Command:
        command = copy(command)
        command.params = [_knowing(parameter, top, self._values) for parameter in command.params]
        if isinstance(command, click.Group):
            command.commands = {n: self._taught(c, top) for n, c in command.commands.items()}
        return command


class _Known(click.types.StringParamType):
    def __init__(self, values: Values) -> None:
        self._values = values

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        found = self._values().items()
        return [CompletionItem(w, help=about) for w, about in found if w.startswith(incomplete)]


def _knowing(parameter: click.Parameter, top: str, values: Mapping[str, Values]) -> click.Parameter:
    """A text parameter's name or metavar says what it takes."""
    if parameter.type is not click.STRING:
        return parameter
    parameter, metavar, name = copy(parameter), parameter.metavar or "", parameter.name or ""
    labels = {*re.findall(r"\w+", metavar.lower()), _SYNONYMS.get(name, name)}
    if (top, name) == ("plugin", "name"):
        labels.add("plugin")
    if re.fullmatch(r"[a-z\d-]+(\|[a-z\d-]+)+", metavar):
        parameter.type = click.Choice(metavar.split("|"))
    elif kind := next((kind for kind in values if kind in labels), None):
        parameter.type = _Known(values[kind])
    return parameter
