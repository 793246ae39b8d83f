"""Telling a prompt from a `/` command and a `!` command."""

import os
import re

from harmless_hookspecs import did_you_mean, one_line

from .commands import BUILT_IN, reload
from .sending import run_shell
from .tab import Tab

_COMMAND = re.compile(r"/([\w:-]+)(?:\s+(.*))?", re.S)


def perform(tab: Tab, typed: str) -> None:
    line = typed.strip()
    if line.startswith("!") and line[1:].strip():
        tab.echo(line)
        tab.start(
            one_line(line[:1000]),
            run_shell(tab.session, tab.manager.pastes.expand(line[1:].strip())),
        )
    elif found := _COMMAND.fullmatch(line):
        tab.start(f"/{found[1]}", _command(tab, found[1], found[2] or "", line))
    else:
        tab.outbox.send(typed.strip("\n").rstrip())


async def _command(tab: Tab, name: str, argument: str, typed: str) -> None:
    session, expand = tab.session, tab.manager.pastes.expand
    known = [*BUILT_IN, *await session.harness.commands()]
    if name not in known:
        _unknown(tab, name, typed, known)
        return
    tab.echo(typed)
    if name in BUILT_IN:
        await BUILT_IN[name].run(tab, expand(argument))
        return
    code = await session.run_command(expand(typed))
    if name == "trust" and code == 0 and not {"--json", "--help"} & set(argument.split()):
        await reload(tab)


def _unknown(tab: Tab, name: str, typed: str, known: list[str]) -> None:
    """It may be a path, or mean something to a plugin, so it is sent unless it looks mistyped."""
    nearest = did_you_mean(f"/{name}", [f"/{other}" for other in known], 0.75)
    if nearest and tab.doubted != typed and not os.path.exists(f"/{name}"):
        tab.doubted = typed
        tab.say(f"There is no command /{name}.{nearest} Enter it again to send it as it is.", "33")
        tab.give_back(typed)
    else:
        tab.outbox.send(typed, ahead=True)
