"""Starting and ending: which display, the first session, signals and the last words."""

import asyncio
import os
import shlex
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from harmless_core import __version__, find_frontend
from harmless_hookspecs import ConfigError, Event, Launch, Notice, Session, SessionInUse, printable

from .display import Display
from .settings import TuiSettings
from .tab import name_of, place_of
from .tab_manager import TabManager


async def run(launch: Launch) -> int:
    if not (sys.stdin and sys.stdin.isatty() and launch.stdout.isatty()):
        return await _without_terminal(launch)
    in_use = None
    try:
        session = await launch.open_session()
    except SessionInUse as error:
        session, in_use = await launch.harness.new_session(), error
    display = _display_for(launch)
    manager = TabManager(display, session)
    place = display.styled(f"{__version__} · {place_of(launch.harness)}")
    display.write(f"{display.styled('Harmless', '1')} {place}\n")
    display.vi_keys = launch.harness.settings(TuiSettings).keys == "vi"
    with _signals(manager):
        showing = asyncio.create_task(display.run(manager))
        manager.spawn(_begin(manager, launch.prompt, in_use), manager.tab)
        manager.spawn(manager.tend(), manager.tab)
        try:
            endings: list[asyncio.Future[Any]] = [showing, manager.ended]
            await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
        finally:
            # The work goes first: an editor or the dashboard may have the terminal.
            await manager.stop()
            showing.cancel()
            await asyncio.wait([showing])
            notices = _later_notices(manager)
            _say_last_words(launch, await manager.close(), notices)
    if not showing.cancelled():
        showing.result()
    return manager.ended.result()


def _display_for(launch: Launch) -> Display:
    dumb = os.environ.get("TERM", "") in ("", "dumb", "unknown")
    if dumb or os.environ.get("NO_COLOR") or launch.harness.settings(TuiSettings).plain:
        from .plain import Plain  # noqa: PLC0415

        return Plain(launch.stdout)
    from .inline.screen import Screen  # noqa: PLC0415

    return Screen(launch.stdout)


async def _without_terminal(launch: Launch) -> int:
    headless = await find_frontend(launch.harness, "headless")
    if launch.prompt is None or not headless:
        raise ConfigError(
            'The input or the output is not a terminal. Run one turn with `harmless -p "PROMPT"`, '
            "or with `harmless -p -` to read the prompt from stdin."
        )
    print("harmless: There is no terminal, so this runs as -p.", file=launch.stderr, flush=True)
    return await headless.run(launch)


async def _begin(manager: TabManager, prompt: str | None, in_use: SessionInUse | None) -> None:
    tab = manager.tab
    if prompt and "\n" in prompt.strip():  # As under -p, it may hold a file that the shell read.
        manager.pastes.doubt(prompt)
    # In a thread, so that keys are taken meanwhile.
    await asyncio.to_thread(import_module, ".view", __package__)
    tab.watch()
    manager.greet(tab)
    if in_use:
        tab.give_back(prompt or "")
        tab.start("fork", manager.offer_fork(tab, tab.session.harness, in_use))
        return
    await tab.status.measure()
    harness, problem = tab.session.harness, tab.status.problem
    unset = isinstance(problem, ConfigError) and harness.source_of("model") == "default"
    if unset and not tab.busy and "setup" in await harness.commands():
        tab.start("/setup", tab.session.run_command("/setup"))
    elif problem and not prompt:
        tab.complain(str(problem))
    if prompt:
        manager.submit(prompt, queue=True)


@contextmanager
def _signals(manager: TabManager) -> Iterator[None]:
    """The kernel's handlers would end only the turn."""
    loop = asyncio.get_running_loop()

    def end(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL if number == signal.SIGTERM else signal.SIG_IGN)
        loop.call_soon_threadsafe(manager.quit, 128 + number)

    def failed(_: object, context: dict[str, Any]) -> None:
        if isinstance(error := context.get("exception"), Exception) and "handle" in context:
            manager.report(error)
        else:
            loop.default_exception_handler(context)

    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    before = {n: signal.getsignal(n) for n in numbers if signal.getsignal(n) != signal.SIG_IGN}
    for number in before:
        signal.signal(number, end)
    loop.set_exception_handler(failed)
    try:
        yield
    finally:
        loop.set_exception_handler(None)
        for number, handler in before.items():
            signal.signal(number, handler)


def _later_notices(manager: TabManager) -> list[str]:
    """Fills with what the sessions say as they close, when there is no display any more."""
    notices: list[str] = []

    def hear(_: Session, event: Event) -> None:
        if isinstance(event, Notice):
            notices.append(event.text)

    for tab in manager.tabs:
        tab.session.subscribe(hear)
    return notices


def _say_last_words(launch: Launch, sessions: Sequence[Session], notices: list[str]) -> None:
    lines = [f"{printable(notice)}\n" for notice in notices]
    for session in sessions:
        harness = session.harness
        start = "harmless" if harness.has_project else "harmless chat"
        command = harness.hint(f"{start} --resume {session.id[:8]}")
        if harness.has_project and harness.project != launch.harness.project:
            command = f"cd {shlex.quote(str(harness.project))} && {command}"
        if session.transcript:
            lines.append(f'To go on with "{name_of(session, 30)}": {printable(command)}\n')
    try:
        print("\n" * bool(lines), *lines, sep="", end="", file=launch.stdout, flush=True)
    except OSError:
        # The window has gone. Without this, the write fails again when the stream is closed.
        os.dup2(os.open(os.devnull, os.O_WRONLY), launch.stdout.fileno())
