"""Running a program to its end."""

import asyncio
import os
import signal
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import IO

from harmless_hookspecs import Value

from .groups import Group

DEFAULT_LIMIT = 16_000_000
_CHUNK = 65_536
_LARGEST_PIPE = 1 << 20
# The far side of `> >(tee log)` writes a moment after the shell's exit.
_LATE_OUTPUT_SECONDS = 0.2


class Finished(Value, frozen=True):
    code: int
    """The exit code, or -N after signal N."""
    output: bytes
    """The start of standard output, up to the limit."""
    errors: bytes
    """The end of standard error."""
    timed_out: bool
    overflowed: bool
    """Whether standard output passed the limit."""


async def run(
    *words: str | Path,
    env: Mapping[str, str],
    cwd: str | Path | None = None,
    input: bytes = b"",
    timeout: float | None = None,
    limit: int | None = DEFAULT_LIMIT,
    stop_at_limit: bool = True,
    leave_running: bool = False,
) -> Finished:
    """However this ends, cancellation included, the program's process group is killed.

    `leave_running` spares what the program started, but only if it exits by itself. Raises
    `OSError` if it cannot be started.
    """
    output, errors = bytearray(), bytearray()
    overflowed = spared = False

    def hear_output(data: bytes) -> None:
        nonlocal overflowed
        output.extend(data)
        if limit is not None and len(output) > limit:
            del output[limit:]
            overflowed = True
            if stop_at_limit:
                group.signal()

    def hear_errors(data: bytes) -> None:
        errors.extend(data)
        del errors[: -max(limit or DEFAULT_LIMIT, _CHUNK)]

    group = Group(words, cwd, env, PIPE if input else DEVNULL, PIPE)
    leader = group.leader
    assert leader.stdout and leader.stderr
    with ExitStack() as pipes:
        try:
            readers = PipeReader(leader.stdout, hear_output), PipeReader(leader.stderr, hear_errors)
            for reader in readers:
                pipes.callback(reader.finish)
            if leader.stdin:
                pipes.callback(_Writer(leader.stdin, input).close)
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout):
                    await group.exited.wait()
            # A busy loop may come to the deadline before it hears of an exit that was in time.
            timed_out = leader.returncode is None
            if leave_running and not timed_out:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_LATE_OUTPUT_SECONDS):
                        for reader in readers:
                            await reader.closed.wait()
                spared = True
        finally:
            if not spared:
                group.signal()
                await group.collect()
    code = -signal.SIGKILL if leader.returncode is None else leader.returncode
    return Finished(code, bytes(output), bytes(errors), timed_out, overflowed)


class PipeReader:
    """Hands over whatever arrives, on the event loop."""

    def __init__(self, pipe: IO[bytes], hear: Callable[[bytes], None]) -> None:
        self._pipe, self._hear, self._loop = pipe, hear, asyncio.get_running_loop()
        self.closed = asyncio.Event()
        os.set_blocking(pipe.fileno(), False)
        self._loop.add_reader(pipe.fileno(), self._read)

    def drain(self) -> None:
        """Take what is there now. A writer that never pauses cannot hold us."""
        taken = 0
        while taken < _LARGEST_PIPE and (size := self._read()):
            taken += size

    def finish(self) -> None:
        self.drain()
        self._close()

    def _read(self) -> int:
        try:
            if self._pipe.closed or (data := self._pipe.read(_CHUNK)) is None:
                return 0
        except ConnectionResetError:  # The end of a socket whose peer left something unread.
            data = b""
        if data:
            self._hear(data)
        else:
            self._close()
        return len(data)

    def _close(self) -> None:
        if not self._pipe.closed:
            self._loop.remove_reader(self._pipe.fileno())
            self._pipe.close()
            self.closed.set()


class _Writer:
    def __init__(self, pipe: IO[bytes], data: bytes) -> None:
        self._pipe, self._rest, self._loop = pipe, memoryview(data), asyncio.get_running_loop()
        os.set_blocking(pipe.fileno(), False)
        self._loop.add_writer(pipe.fileno(), self._write)

    def close(self) -> None:
        if not self._pipe.closed:
            self._loop.remove_writer(self._pipe.fileno())
            self._pipe.close()

    def _write(self) -> None:
        with suppress(BrokenPipeError):  # A program need not read its input.
            self._rest = self._rest[self._pipe.write(self._rest) or 0 :]
            if self._rest:
                return
        self.close()
