"""The commands that are about the terminal itself, and so exist only in it."""

import os
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple

from harmless_hookspecs import Choice, HarmlessError, OpenSession, Question

from .clipboard import copy
from .helping import show_help, show_menu
from .reloading import reload
from .tab import Tab, place_of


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
            Choice(key, t.name[:40], note=f"{state_of(t)} · {place_of(t.session.harness)}")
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


def _summaries() -> dict[str, str]:
    return {name: command.help for name, command in BUILT_IN.items()}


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
    "copy": Command(copy, "Copy the last reply, or its last code block.", ("code",)),
    "help": Command(
        lambda tab, topic: show_help(tab, topic, _summaries()),
        "Show the keys and commands, or the manual on TOPIC.",
    ),
    "menu": Command(lambda tab, _: show_menu(tab, _summaries()), "Pick a command from a list."),
    "quit": Command(leave, "Leave Harmless."),
    "exit": Command(leave, "Leave Harmless."),
}
