"""Starting a shell, and reading what it reports of itself."""

import os
import shlex
import shutil
import socket
import sys
from functools import cache
from pathlib import Path

from harmless_hookspecs import Session, Value
from harmless_process import Group, Invocation, Process

PRELUDE = "HARMLESS_PRELUDE"
"""Holds what the shell runs first. Unlike an argument, it shows in no list of processes."""


class Report(Value, frozen=True):
    directory: str
    variables: dict[str, str]


def shell_argv(command: str, *, tty: bool, prelude: bool, exports: bool) -> tuple[str, ...]:
    """Run a command between two reports, which go through what came as standard input.

    Every wrapper passes standard input on, which is not so for a descriptor of our choosing.
    """
    shell, descriptor = _shell()
    said = 'command printf "%s\\0\\0" "$PWD"'
    if exports:
        said = 'command printf "%s\\0" "$PWD"; /usr/bin/env -0 || :; command printf "\\0"'
    report = f"{{ {{ {said}; }} >&{descriptor}; }} 2>/dev/null"
    # The trap covers `exit` and `set -e`, and the last report a command that sets its own trap.
    script = (
        f"exec {descriptor}>&0 {'<&1' if tty else '</dev/null'}; "
        + f'eval "${PRELUDE}"; unset {PRELUDE}; ' * prelude
        + f"{report}; " * exports
        + f"trap '{report}' EXIT; eval {shlex.quote(command)}\n"
        + f"{{ set -- $?; set +ex; }} 2>/dev/null; {report}; exit $1"
    )
    return (*(_terminal() if tty else ()), *shell, "-c", script, os.path.basename(shell[0]))


def read_reports(data: bytes) -> list[Report]:
    reports = []
    for block in data.split(b"\0\0")[:-1]:
        directory, *pairs = os.fsdecode(block).split("\0")
        reports.append(Report(directory, dict(pair.partition("=")[::2] for pair in pairs)))
    return reports


def is_ours(words: list[str]) -> bool:
    """Whether these are the arguments of the shell or the terminal around a command."""
    return any(word.startswith(f"exec {_shell()[1]}>&0 ") for word in words)


@cache
def _shell() -> tuple[tuple[str, ...], int]:
    """The shell, and the highest descriptor that it is sure to take, out of scripts' way."""
    bash = shutil.which("bash") or shutil.which("bash", path=os.defpath)
    return ((os.path.abspath(bash), "--noprofile", "--norc"), 187) if bash else (("/bin/sh",), 9)


@cache
def _terminal() -> tuple[str, ...]:
    """As text, since a sandbox need not show the folder that Harmless is installed in."""
    source = Path(__file__).with_name("terminal.py").read_text()
    return os.path.realpath(sys.executable), "-I", "-S", "-c", source


class _Child:
    """A process of our own."""

    def __init__(self, invocation: Invocation, stdin: int, output: int) -> None:
        argv, cwd, environment = invocation.argv, invocation.cwd, invocation.environment
        self._group = Group(argv, cwd, environment, stdin, output, output)
        self.pid = self._group.leader.pid

    async def wait(self) -> int:
        await self._group.exited.wait()
        return self._group.leader.returncode

    def remarks(self, output: str, failed: bool) -> list[str]:
        return []


async def start_shell(
    session: Session, invocation: Invocation, *, tty: bool
) -> tuple[Process, int, int]:
    """The shell, and the pipes of its output and of its report. Keys go up the latter."""
    output, output_end = os.pipe()
    report, report_end = (end.detach() for end in socket.socketpair()) if tty else os.pipe()
    try:
        shell = await session.harness.hooks.strict.first(
            "start_process",
            session=session,
            invocation=invocation,
            stdin=report_end,
            output=output_end,
        )
        return shell or _Child(invocation, report_end, output_end), output, report
    except BaseException:
        os.close(output)
        os.close(report)
        raise
    finally:
        os.close(output_end)
        os.close(report_end)
