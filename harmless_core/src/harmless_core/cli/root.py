"""From a command line to an exit code."""

import asyncio
import os
import signal
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TextIO

import click

from harmless_hookspecs import CommandContext, ConfigError, HarmlessError, Launch, printable

from .. import __version__
from ..commands import find_commands, run_command
from ..folders import OVERLAY_VARIABLE, find_folders
from ..harness import Harness
from ..journal import Journal
from ..sessions.session import Session
from .arguments import Invocation, RootCommand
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
        harness, root, asked = await _understand(harness, argv)
        if asked.help or asked.version:
            show(stdout, printable(root.help()) if asked.help else f"harmless {__version__}")
            return 0
        prompt = _read_prompt(asked)
        if asked.chat:
            harness = await harness.reopen(None)
        _handle_signals(harness)
        with harness.journal.guarding(stdout) as stdout:
            async with harness:
                if asked.command:
                    command = root.commands[asked.command]()
                    return await _run_command(harness, command, asked, stdout, stderr)
                harness.config.require_valid()
                opener = partial(_open_session, harness, asked)
                launch = Launch(harness, opener, prompt, stdout, stderr)
                return await start_frontend(harness, launch, headless=asked.headless)
    except ConfigError:
        # A plugin that did not load may be why a flag or a command is unknown.
        for warning in harness.warnings:
            complain(stderr, warning)
        raise


async def _understand(
    harness: Harness, argv: Sequence[str]
) -> tuple[Harness, RootCommand, Invocation]:
    """Read the command line, and again if a plugin chooses another harness for it."""
    root = RootCommand(harness, await find_commands(harness))
    try:
        asked = root.parse(argv)
    except ConfigError:
        # The other harness may have the command or the flag that this one lacks.
        root.lay_known_flags(argv)
        asked = None
    chosen = await harness.hooks.strict.first("choose_harness", harness=harness)
    if chosen is not None:
        await harness.close()
        harness, root, asked = chosen, RootCommand(chosen, await find_commands(chosen)), None
    return harness, root, asked or root.parse(argv)


async def _run_command(
    harness: Harness, command: click.Command, asked: Invocation, stdout: TextIO, stderr: TextIO
) -> int:
    session = await _open_session(harness, asked) if asked.latest or asked.resume else None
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
    if asked.latest or asked.resume:
        return await harness.resume_session(asked.resume)
    return await harness.new_session()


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
