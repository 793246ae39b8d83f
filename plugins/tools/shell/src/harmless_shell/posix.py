"""Starting a shell, and finding and ending all that it started. The POSIX calls are here."""

import asyncio
import os
import shlex
import shutil
import signal
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from harmless_hookspecs import Session
from harmless_process import Group, Invocation, PipeReader, Process

if TYPE_CHECKING:
    import psutil

_CHUNK = 65_536


def shell_argv(command: str) -> tuple[str, ...]:
    """Run a command, then report the directory through the pipe that came as standard input.

    Every wrapper passes standard input on, which is not so for a descriptor of our choosing.
    """
    shell, descriptor = _shell()
    report = f'{{ command printf "%s\\0" "$PWD" >&{descriptor}; }} 2>/dev/null'
    # The trap covers `exit` and `set -e`, and the second report a command that sets its own trap.
    script = (
        f"exec {descriptor}>&0 </dev/null; trap '{report}' EXIT; eval {shlex.quote(command)}\n"
        f"{{ set -- $?; set +ex; }} 2>/dev/null; {report}; exit $1"
    )
    return (*shell, "-c", script, os.path.basename(shell[0]))


@cache
def _shell() -> tuple[tuple[str, ...], int]:
    """The shell, and the highest descriptor that it is sure to take, out of scripts' way."""
    bash = shutil.which("bash") or shutil.which("bash", path=os.defpath)
    return ((os.path.abspath(bash), "--noprofile", "--norc"), 187) if bash else (("/bin/sh",), 9)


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


async def start_shell(session: Session, invocation: Invocation) -> tuple[Process, int, int]:
    """The shell, and the pipes of its output and of its report."""
    (output, output_end), (report, report_end) = os.pipe(), os.pipe()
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


class ProcessTree:
    """A shell in a POSIX session of its own, which has no terminal, and all that it starts."""

    def __init__(
        self, shell: Process, output: int, report: int, receive: Callable[[bytes], None]
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._shell = shell
        self._reaped = False
        self._report = b""
        self._output = PipeReader(os.fdopen(output, "rb", 0), receive)
        self._pipes = self._output, PipeReader(os.fdopen(report, "rb", 0), self._hear_report)

    @property
    def last_directory(self) -> str | None:
        """Unknown if the shell was replaced by `exec`, or killed."""
        reports = self._report.split(b"\0")[:-1]
        return os.fsdecode(reports[-1]) if reports else None

    @property
    def writing(self) -> bool:
        """Whether some process still holds the output open."""
        return not self._output.closed.is_set()

    async def shell_exit(self) -> int:
        """The exit code, as a shell gives it: 128 + N after signal N."""
        code = await self._shell.wait()
        self._reaped = True
        for pipe in self._pipes:
            pipe.drain()
        return code if code >= 0 else 128 - code

    async def has_survivors(self) -> bool:
        """After the shell's exit, whether anything that it started runs on."""
        if all(pipe.closed.is_set() for pipe in self._pipes) and not self._group_exists():
            return False
        # The far side of `> >(tee log)` ends a moment after the shell.
        for pause in (0.01, 0.04, 0.25):
            await asyncio.sleep(pause)
            if not (self.writing or self._members()):
                return False
        return True

    async def survivors_exit(self) -> None:
        # They are not our children, so nothing announces their end.
        members = self._members()
        while self.writing or members:
            if self.writing:
                with suppress(TimeoutError):
                    async with asyncio.timeout(1):
                        await self._output.closed.wait()
            else:
                await asyncio.sleep(0.25)
            members = set(filter(_runs, members)) or self._members()

    async def end(self, grace: float) -> bool:
        """TERM, then KILL after the grace. Returns whether everything ended."""
        known: set[psutil.Process] = set()
        for number, patience in ((signal.SIGTERM, grace), (signal.SIGKILL, 2)):
            deadline = self._loop.time() + patience
            known = _with_descendants(known | self._members())
            self._signal(known, number)
            self._signal(known, signal.SIGCONT)  # A stopped process cannot act on TERM.
            while known and self._loop.time() < deadline:
                await asyncio.sleep(0.02)
                known = set(filter(_runs, known)) or self._members()
                if number == signal.SIGKILL:
                    self._signal(known, number)
        self._output.drain()
        return not known and not self.writing

    def close(self) -> None:
        for pipe in self._pipes:
            pipe.finish()

    def _hear_report(self, data: bytes) -> None:
        self._report = (self._report + data)[-_CHUNK:]

    def _group_exists(self) -> bool:
        try:
            os.killpg(self._shell.pid, 0)
        except OSError as error:
            return isinstance(error, PermissionError)
        return True

    def _members(self) -> "set[psutil.Process]":
        """By session rather than group, because `timeout` and `set -m` make new groups."""
        import psutil  # noqa: PLC0415

        pids = psutil.pids()
        if self._reaped and self._shell.pid in pids:
            return set()  # The number is given out again only once our session is empty.
        found = set()
        for pid in pids:
            with suppress(OSError, psutil.Error):
                if pid and os.getsid(pid) == self._shell.pid:
                    found.add(psutil.Process(pid))
        return set(filter(_runs, found))

    def _signal(self, processes: "set[psutil.Process]", number: int) -> None:
        import psutil  # noqa: PLC0415

        groups = {}
        for process in processes:
            with suppress(OSError):
                groups[process] = os.getpgid(process.pid)
        # The group first and at once, or the shell could see a child die and run its next command.
        if self._shell.pid in groups.values():
            with suppress(OSError):
                os.killpg(self._shell.pid, number)
        for process, group in groups.items():
            if group != self._shell.pid:
                with suppress(psutil.Error):
                    process.send_signal(number)  # psutil checks that the pid was not reused.


def _runs(process: "psutil.Process") -> bool:
    """In a container with no init, nobody collects dead orphans."""
    import psutil  # noqa: PLC0415

    try:
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.Error:
        return False


def _with_descendants(processes: "set[psutil.Process]") -> "set[psutil.Process]":
    import psutil  # noqa: PLC0415

    found = set(processes)
    pids = {process.pid for process in processes}
    for process in processes:
        with suppress(psutil.Error):
            if process.ppid() not in pids:
                found.update(process.children(recursive=True))
    return set(filter(_runs, found))
