"""A shell and all that it started: finding them, ending them, or leaving them to run."""

import asyncio
import os
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from harmless_process import PipeReader, Process

from .posix import Report, read_reports
from .processes import discard_output, eldest, is_detached, marked, runs, with_descendants

if TYPE_CHECKING:
    import psutil

_LONGEST_REPORT = 4_000_000


class ProcessTree:
    """A shell in a POSIX session of its own, and all that it starts."""

    def __init__(
        self, started: tuple[Process, int, int], mark: str, receive: Callable[[bytes], None]
    ) -> None:
        shell, output, report = started
        self.follows_mark = False
        """Whether what has left the POSIX session counts. Git's own daemon does not."""
        self.was_held = False
        """Whether some process held one of the shell's descriptors when the shell had gone."""
        self._mark, self._descriptors = mark, (output, report)
        self._loop = asyncio.get_running_loop()
        self._shell = shell
        self._reaped = False
        self._report = b""
        self._output = PipeReader(os.fdopen(output, "rb", 0), receive)
        self._pipes = self._output, PipeReader(os.fdopen(report, "rb", 0), self._hear_report)

    @property
    def reports(self) -> list[Report]:
        """The last is missing if the shell was replaced by `exec`, or killed."""
        return read_reports(self._report) if len(self._report) < _LONGEST_REPORT else []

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
        self.was_held = not all(pipe.closed.is_set() for pipe in self._pipes)
        if not (self.was_held or self._group_exists()):
            return False
        # The far side of `> >(tee log)` ends a moment after the shell.
        for pause in (0.01, 0.04, 0.25):
            await asyncio.sleep(pause)
            if not (self.writing or self.members()):
                return False
        self.follows_mark |= self.writing
        return True

    async def survivors_exit(self) -> None:
        # They are not our children, so nothing announces their end.
        members = self.members()
        while self.writing or members:
            if self.writing:
                with suppress(TimeoutError):
                    async with asyncio.timeout(1):
                        await self._output.closed.wait()
            else:
                await asyncio.sleep(0.25)
            members = set(filter(runs, members)) or self.members()

    async def end(self, grace: float) -> bool:
        """TERM, then KILL after the grace. Returns whether everything ended."""
        known: set[psutil.Process] = set()
        for number, patience in ((signal.SIGTERM, grace), (signal.SIGKILL, 2)):
            deadline = self._loop.time() + patience
            known = with_descendants(known | self.members())
            self._signal(known, number)
            self._signal(known, signal.SIGCONT)  # A stopped process cannot act on TERM.
            while known and self._loop.time() < deadline:
                await asyncio.sleep(0.02)
                known = set(filter(runs, known)) or self.members()
                if number == signal.SIGKILL:
                    self._signal(known, number)
        self._output.drain()
        return not known and not self.writing

    def has_left(self) -> bool:
        """Whether all that the shell left behind has put itself beyond a terminal's hang-up."""
        if not self._reaped:
            return False
        return all(is_detached(each, self._shell.pid) for each in eldest(self.members()))

    def abandon(self) -> None:
        """Leave the pipes a reader, or the next write would kill the writer."""
        pipes = zip(self._pipes, self._descriptors, strict=True)
        kept = [os.dup(number) for pipe, number in pipes if not pipe.closed.is_set()]
        self.close()
        for descriptor in kept:
            discard_output(descriptor)

    async def type(self, keys: bytes) -> None:
        if self._pipes[1].closed.is_set():
            raise BrokenPipeError
        with socket.socket(fileno=os.dup(self._descriptors[1])) as keyboard:
            keyboard.setblocking(False)
            await self._loop.sock_sendall(keyboard, keys)

    def close(self) -> None:
        for pipe in self._pipes:
            pipe.finish()

    def _hear_report(self, data: bytes) -> None:
        self._report += data[: _LONGEST_REPORT - len(self._report)]

    def _group_exists(self) -> bool:
        try:
            os.killpg(self._shell.pid, 0)
        except OSError as error:
            return isinstance(error, PermissionError)
        return True

    def members(self) -> "set[psutil.Process]":
        """By session rather than group, because `timeout` and `set -m` make new groups."""
        import psutil  # noqa: PLC0415

        pids = psutil.pids()
        found = marked(self._mark) if self.follows_mark else set()
        # The number is given out again only once our session is empty.
        for pid in () if self._reaped and self._shell.pid in pids else pids:
            with suppress(OSError, psutil.Error):
                if pid and os.getsid(pid) == self._shell.pid:
                    found.add(psutil.Process(pid))
        return set(filter(runs, found))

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
