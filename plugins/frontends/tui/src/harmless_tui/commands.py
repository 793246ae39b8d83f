"""Telling a prompt from a `/` or `!` command, and the commands that only the terminal has."""

import asyncio
import os
import re
import textwrap
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from harmless_hookspecs import (
    Choice,
    HarmlessError,
    OpenSession,
    Question,
    did_you_mean,
    modes_of,
    one_line,
    pick_mode,
    shown_mode,
)

from .clipboard import copy
from .sending import run_shell
from .tab import Tab, place_of

_KEYS = {
    "Enter": "Send. During a turn, steer it at its next step",
    "Tab": "Complete. During a turn, queue for after it",
    "Ctrl-J": "New line; so is Alt-Enter, or \\ before Enter",
    "Esc": "Stop the turn or the command",
    "Esc Esc": "Go back to an earlier turn: the conversation, the files, or both",
    "Ctrl-B": "Send the running command to the background",
    "Ctrl-V": "Attach the image on the clipboard",
    "Up": "Edit what waits to be sent, or go back in the history",
    "Ctrl-R": "Search the history",
    "Ctrl-G": "Write in $EDITOR",
    "Ctrl-O": "Expand the pastes in the input",
    "Ctrl-T": "Browse the transcript",
    "Ctrl-S": "Show the next session",
    "Shift-Tab": "Change mode: ask, accept-edits, plan",
    "Ctrl-C": "Clear the input, stop the turn, or, twice, leave",
    "Ctrl-D": "Leave",
    "@PATH": "Attach a file, its lines (@PATH:10-20) or a folder's listing",
    "!COMMAND": "Run a shell command, and tell the model its output",
}
EVERYDAY = (
    *("help", "model", "clear", "compact", "resume", "rewind", "diff", "status", "cost"),
    *("new", "switch", "mode", "plan", "undo", "usage", "effort"),
)
_PLAIN_KEYS = ("Enter", "Ctrl-D", "@PATH", "!COMMAND")
_BARE_WORDS = {"?": "/help", "exit": "/quit", "quit": "/quit", ":q": "/quit"}
_COMMAND = re.compile(r"/([\w:-]+)(?:\s+(.*))?", re.S)


async def reload(tab: Tab, _: str = "") -> None:
    manager, old = tab.manager, tab.session
    if old.busy or tab.outbox.sending or len(tab.jobs) > 1:
        raise HarmlessError("The session is working. Type /reload once it has finished.")
    harness = await old.harness.reopen(old.harness.project)
    try:
        # A mistake in the settings shows here, while the old session is still open.
        await (await harness.new_session()).close()
    except BaseException:
        await harness.close()
        raise
    manager.harnesses.append(harness)
    mode = shown.name if (shown := shown_mode(old)) else ""
    model, effort, kept = tab.status.model, old.effort, bool(old.transcript)
    await old.close()
    session = await (harness.resume_session(old.id) if kept else harness.new_session())
    fresh = manager.adopt(session)
    manager.tabs.remove(tab)
    fresh.draft, fresh.outbox.queue = tab.draft, tab.outbox.queue
    if tab.shown:
        manager.tab = fresh
    fresh.view.options = tab.view.options
    # Opening a session applies the flags again, and an empty one had no log to keep its choices.
    if model and tab.chose_model:
        with suppress(HarmlessError):
            await session.use(str(model), effort)
    fresh.chose_model = tab.chose_model
    flags = {held.key for held in harness.restrictions().settings if held.source == "flag"}
    is_lost = flags & {"permissions.mode", "plan.start"} or (not kept and mode != "ask")
    if is_lost and mode in modes_of(session):
        pick_mode(session, mode)
    fresh.watch(replay=False)
    count = sum(plugin.status == "loaded" for plugin in harness.plugins)
    fresh.print(f"Reloaded the settings and {count} plugins.")
    manager.greet(fresh)
    fresh.outbox.advance()


async def _help(tab: Tab, topic: str) -> None:
    display, name = tab.manager.display, topic.removeprefix("/")
    commands = await tab.session.harness.commands()
    if name in BUILT_IN:
        tab.print(f"/{name}  {BUILT_IN[name].help}")
    elif topic:
        await _show_topic(tab, topic, is_command=name in commands)
    else:
        keys = {k: v for k, v in _KEYS.items() if display.colour or k in _PLAIN_KEYS}
        names = " ".join(f"/{name}" for name in sorted({*commands, *BUILT_IN}))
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


async def _menu(tab: Tab, _: str) -> None:
    commands = await tab.session.harness.commands()
    summaries = await asyncio.to_thread(lambda: {n: c.summary() for n, c in commands.items()})
    summaries |= {name: command.help for name, command in BUILT_IN.items()}
    names = dict.fromkeys([*(name for name in EVERYDAY if name in summaries), *sorted(summaries)])
    choices = tuple(Choice(n, f"/{n}", note=summaries[n]) for n in names if n != "menu")
    if choice := (await tab.ask(Question("Which command?", choices), quietly=True)).choice:
        tab.outbox.queue.insert(0, choice.label)
        if tab.session.busy:
            tab.manager.perform(tab, tab.outbox.queue.pop(0))


class Command(NamedTuple):
    run: Callable[[Tab, str], Awaitable[None]]
    help: str
    words: tuple[str, ...] = ()
    """What may follow it."""


async def _new(tab: Tab, folder: str) -> None:
    project = tab.session.harness.project / os.path.expanduser(folder.strip("'\""))
    if not os.path.isdir(project):
        raise HarmlessError(f"{project} is not a folder.")
    await tab.manager.open(OpenSession(project=str(project.resolve())), tab)


async def _chat(tab: Tab, _: str) -> None:
    harness = await tab.manager.harness_for(None)
    await tab.manager.open(OpenSession(project=str(harness.project)), tab)


def state_of(tab: Tab) -> str:
    working = tab.session.busy or tab.outbox.sending
    return "waiting" if tab.asking else "working" if working else "done" if tab.unseen else "idle"


async def _switch(tab: Tab, wanted: str) -> None:
    manager = tab.manager
    live = {str(number): other for number, other in enumerate(manager.tabs, 1)}
    others = [key for key, other in live.items() if other is not tab]
    if not wanted:
        if not others:
            raise HarmlessError("This is the only live session. /new and /resume open others.")
        choices = tuple(
            Choice(key, one_line(t.name, 40), note=f"{state_of(t)} · {place_of(t.session.harness)}")
            for key, t in live.items()
        )
        default = next((key for key in others if live[key].asking), others[0])
        answer = await tab.ask(Question("Which session?", choices, default=default), quietly=True)
        wanted = answer.choice.key if answer.choice else default
    named = (t for t in manager.tabs if t.session.id.startswith(wanted) or t.name == wanted)
    if target := live.get(wanted) or next(named, None):
        manager.show(target)
    else:
        summary = tab.session.harness.read_session(wanted).summary
        await manager.open(OpenSession(summary.id, summary.cwd), tab)


async def _close(tab: Tab, _: str) -> None:
    manager = tab.manager
    if others := [other for other in manager.tabs if other is not tab]:
        manager.show(others[-1])
        await manager.close_tab(tab)
    else:
        manager.quit()


async def leave(tab: Tab, _: str = "") -> None:
    working = sum(other.session.busy for other in tab.manager.tabs)
    sessions = "A session is" if working == 1 else f"{working} sessions are"
    question = Question(f"{sessions} still working. Stop and leave?")
    if not working or (await tab.ask(question, quietly=True)).accepted:
        tab.manager.quit()


async def browse(tab: Tab, _: str = "", *, transcript: bool = False) -> None:
    manager = tab.manager
    if not manager.display.colour:
        raise HarmlessError("The dashboard needs a full terminal. Try /session list.")
    if not (show := await tab.session.harness.hooks.first("find_session_browser")):
        raise HarmlessError("This needs a dashboard. Run `harmless plugin enable dashboard`.")
    async with manager.display.handed_over():
        wish = await show(manager.harnesses, tab.session, transcript=transcript)
    if wish:
        await manager.open(wish, tab)


async def _toggle(name: str, tab: Tab, word: str) -> None:
    if word.lower() not in ("", "on", "off"):
        raise HarmlessError(f"Type /{name}, /{name} on or /{name} off.")
    on = word.lower() == "on" if word else not getattr(tab.view.options, name)
    setattr(tab.view.options, name, on)
    tab.print(f"{name.title()} is {'on' if on else 'off'}.")


async def _vim(tab: Tab, _: str) -> None:
    display = tab.manager.display
    if not display.colour:
        raise HarmlessError("In plain mode, the terminal edits the line.")
    display.vi_keys = not display.vi_keys
    keys = "vi" if display.vi_keys else "emacs"
    tab.session.harness.save_setting("tui.keys", keys)
    tab.print(f"The input has {keys} keys, now and in later sessions.")


def _switching(name: str, what: str) -> Command:
    return Command(partial(_toggle, name), f"Show or hide {what}.", ("on", "off"))


BUILT_IN: dict[str, Command] = {
    "new": Command(_new, "Start another session, here or in FOLDER."),
    "chat": Command(_chat, "Start a session with no project."),
    "switch": Command(_switch, "Show another live session."),
    "close": Command(_close, "Close this session, and keep the others."),
    "dashboard": Command(browse, "Browse all sessions, full screen."),
    "reload": Command(reload, "Read this session's plugins and settings again."),
    "reasoning": _switching("reasoning", "the model's reasoning"),
    "verbose": _switching("verbose", "each call's arguments and result"),
    "trace": _switching("trace", "what child sessions do"),
    "vim": Command(_vim, "Turn vi keys on or off."),
    "copy": Command(copy, "Copy the last reply, or its last code block.", ("code",)),
    "help": Command(_help, "Show the keys and commands, or the manual on TOPIC."),
    "menu": Command(_menu, "Pick a command from a list."),
    "quit": Command(leave, "Leave Harmless."),
    "exit": Command(leave, "Leave Harmless."),
}


def perform(tab: Tab, typed: str) -> None:
    typed = _BARE_WORDS.get(typed, typed)
    line = typed.strip()
    is_shell = line.startswith("!") and line[1:].strip()
    if is_shell and any(label.startswith("!") for label in tab.jobs.values()):
        tab.outbox.queue.append(typed)  # As in a shell, it may need what the last one makes.
    elif is_shell:
        tab.echo(line)
        tab.start(
            one_line(line[:1000]),
            run_shell(tab.session, tab.manager.pastes.expand(line[1:].strip())),
        )
    elif found := _COMMAND.fullmatch(line):
        tab.start(f"/{found[1]}", _command(tab, found[1], found[2] or "", typed.rstrip()))
    else:
        tab.outbox.send(typed.strip("\n").rstrip())


async def _command(tab: Tab, name: str, argument: str, typed: str) -> None:
    session, expand = tab.session, tab.manager.pastes.expand
    commands = await session.harness.commands()
    if name not in BUILT_IN and name not in commands:
        _unknown(tab, name, typed)
        return
    tab.echo(line := typed.strip())
    if name in BUILT_IN:
        await BUILT_IN[name].run(tab, expand(argument))
        return
    code = await session.run_command(expand(line))
    if name == "trust" and code == 0 and not {"--json", "--help", "-h"} & set(argument.split()):
        await reload(tab)


def _unknown(tab: Tab, name: str, typed: str) -> None:
    """The session refuses it, unless it is a path or a plugin's. It knows none of our own names."""
    nearest = did_you_mean(f"/{name}", [f"/{other}" for other in BUILT_IN], 0.8)
    if nearest and typed[0] == "/":
        tab.give_back(typed)
        raise HarmlessError(f"There is no command /{name}.{nearest} Nothing was sent.")
    tab.outbox.send(typed.lstrip("\n"), ahead=True)
