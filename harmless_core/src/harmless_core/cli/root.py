"""From a command line to an exit code."""

import asyncio
import os
import signal
import sys
import uuid
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TextIO

from harmless_hookspecs import CommandContext, ConfigError, HarmlessError, Launch, printable

from .. import __version__
from ..commands import find_commands, run_command
from ..folders import OVERLAY_VARIABLE, find_folders
from ..harness import Harness
from ..journal import Journal
from ..sessions.session import Session
from .arguments import Invocation, RootCommand, Translations
from .launching import start_frontend
from .terminal import ask, complain, show

_LONGEST_PROMPT = 10_000_000
_INTERRUPTED = 130


def run(argv: Sequence[str]) -> int:
    stdout, stderr = sys.stdout, sys.stderr
    journal = Journal(find_folders().data)
    try:
        with journal.catching_prints():
            overlay = os.environ.get(OVERLAY_VARIABLE)
            harness = Harness(_project(), overlay=overlay, safe="--safe" in argv, journal=journal)
            return asyncio.run(_main(harness, argv, stdout, stderr))
    except HarmlessError as error:
        complain(stderr, journal.secrets.scrub(str(error)))
        return error.exit_code
    except asyncio.CancelledError:
        complain(stderr, "Interrupted.")
        return _INTERRUPTED
    except BrokenPipeError:
        # The reader has gone. Without this, Python fails again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stdout.fileno())
        return 1
    except Exception as error:
        if isinstance(error, OSError) and error.filename:
            complain(stderr, f"{error.filename}: {error.strerror}.")
        else:
            complain(stderr, journal.crash_report(error))
        return 1


def _project() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:
        raise ConfigError("The current folder no longer exists. Change to one that does.") from None


async def _main(harness: Harness, argv: Sequence[str], stdout: TextIO, stderr: TextIO) -> int:
    # asyncio's own handler would let a wait on stdin go on.
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        harness, root, asked = await _understand(harness, argv, has_terminal=stdout.isatty())
        if asked.shows == "--version":
            show(stdout, f"harmless {__version__}")
            return 0
        if asked.shows:
            show(stdout, printable(await root.help(everything=asked.shows == "--help-all")))
            return 0
        prompt = _read_prompt(asked)
        harness.store.keeps = asked.stored
        if asked.chat:
            harness = await harness.reopen(None)
        if not (asked.command or asked.headless) and stdout.isatty():
            harness = await _settled(harness, stderr)
        _handle_signals(harness)
        with harness.journal.guarding(stdout) as stdout:
            async with harness:
                if asked.command:
                    return await _run_command(harness, root, asked, stdout, stderr)
                harness.config.require_valid()
                opener = partial(_open_session, harness, asked)
                launch = Launch(harness, opener, prompt, stdout, stderr, asked.prompt == "-")
                return await start_frontend(harness, launch, headless=asked.headless)
    except ConfigError:
        # A plugin that did not load may be why a flag or a command is unknown.
        for warning in harness.warnings:
            complain(stderr, warning)
        raise


async def _understand(
    harness: Harness, argv: Sequence[str], *, has_terminal: bool
) -> tuple[Harness, RootCommand, Invocation]:
    """Read the command line, and again if a plugin chooses another harness for it."""
    known: Translations = {}
    root = RootCommand(harness, await find_commands(harness), argv)
    if root.folder is not None:
        harness, root = await _change(harness, await harness.reopen(Path(root.folder)), argv)
    try:
        root.read(has_terminal=has_terminal)
    except ConfigError:
        # The other harness may have the command or the flag that this one lacks.
        await root.lay_flags(known, leading=True)
    else:
        await root.lay_flags(known)
    if chosen := await harness.hooks.strict.first("choose_harness", harness=harness):
        harness, root = await _change(harness, chosen, argv)
    asked = root.read(has_terminal=has_terminal)
    if chosen:
        await root.lay_flags(known)
    return harness, root, asked


async def _settled(harness: Harness, stderr: TextIO) -> Harness:
    asking = partial(ask, stderr=stderr)
    if not any(await harness.hooks.collect("before_frontend", harness=harness, ask=asking)):
        return harness
    anew = await harness.reopen(harness.project)
    for warning in harness.warnings:
        anew.warn(warning)
    await harness.close()
    return anew


async def _change(old: Harness, new: Harness, argv: Sequence[str]) -> tuple[Harness, RootCommand]:
    await old.close()
    return new, RootCommand(new, await find_commands(new), argv)


async def _run_command(
    harness: Harness, root: RootCommand, asked: Invocation, stdout: TextIO, stderr: TextIO
) -> int:
    command = root.commands[str(asked.command)]()
    is_named = asked.continues or asked.session_id is not None
    session = await _open_session(harness, asked) if is_named else None
    await harness.connections()  # Learns which secrets `scrub` must mask.
    terminal = stdout if stdout.isatty() else None
    context = CommandContext(
        harness, session, partial(show, stdout), partial(ask, stderr=stderr), terminal
    )
    known = len(harness.warnings)
    try:
        return await run_command(command, f"harmless {asked.command}", asked.arguments, context)
    finally:
        # No frontend is there to show what the command ran into.
        for warning in harness.warnings[known:]:
            complain(stderr, warning)
        del harness.warnings[known:]


async def _open_session(harness: Harness, asked: Invocation) -> Session:
    as_id = asked.session_id
    if asked.continues:
        as_id = str(uuid.uuid4()) if asked.fork and as_id is None else as_id
        session = await harness.resume_session(asked.resume, as_id=as_id)
    else:
        session = await harness.new_session(as_id=as_id)
    for option in harness.startup.flags:
        if option.once:
            harness.config.drop(option.flag)
    return session


def _read_prompt(asked: Invocation) -> str | None:
    prompt = asked.prompt
    if prompt == "-":
        data = sys.stdin.buffer.read(_LONGEST_PROMPT + 1) if sys.stdin else b""
        if len(data) > _LONGEST_PROMPT:
            raise ConfigError("The prompt is over 10 MB. Put it in a file and name that instead.")
        prompt = data.decode("utf-8-sig", "replace")
    if prompt is not None and not prompt.strip():
        raise ConfigError('The prompt is empty. Say what to do: harmless -p "fix the failing test"')
    return prompt


def _handle_signals(harness: Harness) -> None:
    """The first signal ends the turn in good order, the second the program, the third at once."""
    loop, main = asyncio.get_running_loop(), asyncio.current_task()
    assert main
    received = 0

    def stop(*, everything: bool) -> None:
        busy = [session for session in harness.live_sessions.values() if session.busy]
        for session in busy:
            session.abort()
        if everything or not busy:
            main.cancel()

    def handle(*_: object) -> None:
        nonlocal received
        received += 1
        if received > 2:
            os._exit(_INTERRUPTED)
        if not loop.is_closed():
            loop.call_soon_threadsafe(partial(stop, everything=received > 1))

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, handle)
