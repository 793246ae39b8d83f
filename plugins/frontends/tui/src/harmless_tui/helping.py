"""`/help` and `/menu`"""

import asyncio
import textwrap
from collections.abc import Mapping

from harmless_hookspecs import Choice, HarmlessError, Question

from .tab import Tab

_KEYS = {
    "Enter": "Send. During a turn, steer it at its next step",
    "Tab": "Complete. During a turn, queue for after it",
    "Ctrl-J": "New line; so is Alt-Enter, or \\ before Enter",
    "Esc": "Stop the turn or the command",
    "Up": "Edit what waits to be sent, or go back in the history",
    "Ctrl-R": "Search the history",
    "Ctrl-G": "Write in $EDITOR",
    "Ctrl-O": "Expand the pastes in the input",
    "Ctrl-T": "Browse the transcript",
    "Ctrl-S": "Show the next session",
    "Shift-Tab": "Change mode: ask, accept-edits, plan",
    "Ctrl-C": "Clear the input, stop the turn, or, twice, leave",
    "Ctrl-D": "Leave",
    "@PATH": "Attach a file or a folder's listing",
    "!COMMAND": "Run a shell command, and tell the model its output",
}
EVERYDAY = ("help", "model", "new", "resume", "switch", "mode", "plan", "undo", "usage", "effort")
_PLAIN_KEYS = ("Enter", "Ctrl-D", "@PATH", "!COMMAND")


async def _summaries(tab: Tab, built_in: Mapping[str, str]) -> dict[str, str]:
    commands = await tab.session.harness.commands()
    found = await asyncio.to_thread(lambda: {n: c.summary() for n, c in commands.items()})
    return dict(sorted((found | dict(built_in)).items()))


async def show_help(tab: Tab, topic: str, built_in: Mapping[str, str]) -> None:

    display, name = tab.manager.display, topic.removeprefix("/")
    commands = await tab.session.harness.commands()
    if name in built_in:
        tab.print(f"/{name}  {built_in[name]}")
    elif topic:
        await _show_topic(tab, topic, is_command=name in commands)
    else:
        keys = {k: v for k, v in _KEYS.items() if display.colour or k in _PLAIN_KEYS}
        names = " ".join(f"/{name}" for name in sorted({*commands, *built_in}))
        lines = [f"{key:<10} {meaning}" for key, meaning in keys.items()]
        lines += ["", *textwrap.wrap(names, max(display.width() - 4, 20), break_on_hyphens=False)]
        lines += ["", "/menu describes the commands. /help TOPIC shows a page of the manual."]
        tab.print("\n".join(lines))


async def _show_topic(tab: Tab, topic: str, *, is_command: bool) -> None:
    hooks, command = tab.session.harness.hooks, f"/{topic.removeprefix('/')}"
    wants_page = not (is_command and topic == command)
    if wants_page and (page := await hooks.first("find_page", topic=topic, exact=is_command)):
        tab.view.document(page)
    elif is_command:
        await tab.session.run_command(f"{command} --help")
    else:
        raise HarmlessError("This needs the manual. Run `harmless plugin enable manual`.")


async def show_menu(tab: Tab, built_in: Mapping[str, str]) -> None:
    summaries = await _summaries(tab, built_in)
    names = dict.fromkeys([*(name for name in EVERYDAY if name in summaries), *summaries])
    choices = tuple(Choice(n, f"/{n}", note=summaries[n]) for n in names if n != "menu")
    if choice := (await tab.ask(Question("Which command?", choices), quietly=True)).choice:
        tab.outbox.queue.insert(0, choice.label)
        if tab.session.busy:
            tab.manager.perform(tab, tab.outbox.queue.pop(0))
