"""Starting a program in a process group of its own, and ending that group."""

import asyncio
import os
import shutil
import signal
import threading
import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen

# A process that is stuck in the kernel outlasts even SIGKILL.
_DYING_SECONDS = 2


def find_program(name: str) -> str | None:
    """Its full path. A relative entry of PATH is skipped: it would find the project's own file."""
    return shutil.which(name, path=os.pathsep.join(filter(os.path.isabs, os.get_exec_path())))


class Group:
    """It starts with no `await`, so no cancellation can come between the start and a `try`.

    asyncio's own functions await after the start. Cancelled there, they kill the program alone
    and then wait for its pipes, which its children keep open.
    """

    def __init__(
        self,
        words: Sequence[str | Path],
        cwd: str | Path | None,
        env: Mapping[str, str],
        stdin: int,
        stderr: int,
        stdout: int = PIPE,
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self.exited = asyncio.Event()
        self.leader = Popen(
            words,
            bufsize=0,
            cwd=cwd,
            env=env,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )
        try:
            descriptor = os.pidfd_open(self.leader.pid)  # type: ignore[attr-defined, unused-ignore]
        except (AttributeError, OSError):  # Only Linux has it. A thread costs more.
            threading.Thread(target=self._reap_in_thread, daemon=True).start()
        else:
            self._close = weakref.finalize(self, os.close, descriptor)
            self._loop.add_reader(descriptor, self._reap, descriptor)

    def signal(self, number: int = signal.SIGKILL) -> None:
        # macOS refuses to signal a group that holds only the dead.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.leader.pid, number)

    async def collect(self) -> None:
        """After the kill. If this wait is cancelled too, the leader is still reaped."""
        if not self.exited.is_set():
            with suppress(TimeoutError):
                async with asyncio.timeout(_DYING_SECONDS):
                    await self.exited.wait()

    def _reap(self, descriptor: int) -> None:
        self._loop.remove_reader(descriptor)
        self._close()
        self.leader.wait()
        self.exited.set()

    def _reap_in_thread(self) -> None:
        self.leader.wait()
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self.exited.set)
