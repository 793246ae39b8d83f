"""One command, from its start until all that it started has ended."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from harmless_hookspecs import Session
from harmless_process import Process

from .output import Output
from .posix import ProcessTree
from .settings import ShellSettings


class Job:
    """Other plugins use `id`, `command`, `running`, `exit_code`, `follow`, `wait` and `stop`."""

    def __init__(
        self, session: Session, command: str, started: tuple[Process, int, int], *, background: bool
    ) -> None:
        self.id = ""
        """Given when it goes to the background."""
        self.command = command
        self.exit_code: int | None = None
        """The shell's own. What it started may run on."""
        self.stopped: str | None = None
        """Why it was ended early."""
        self.output = Output(session)
        self.remarks = started[0].remarks
        self.waiters = 0
        self._settings = session.harness.settings(ShellSettings)
        self._background = background
        self._started = self._last_heard = time.monotonic()
        self._returned = asyncio.Event()
        self._stopping: asyncio.Task[None] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._tree = ProcessTree(*started, self._hear)
        self._life = asyncio.create_task(self._live())
        self._check_limits()

    @property
    def running(self) -> bool:
        return not self._life.done()

    @property
    def last_directory(self) -> str | None:
        return self._tree.last_directory

    @property
    def status(self) -> str:
        if self.running:
            return f"running for {time.monotonic() - self._started:.0f} s"
        if self.stopped:
            return f"stopped: {self.stopped}"
        return f"ended with exit code {self.exit_code}"

    def follow(self, listener: Callable[[str], None]) -> Callable[[], None]:
        """Hear the output from now on, clean and masked, some whole lines at a time.

        The model still gets all of it. Returns a function that stops the listening.
        """

        def stop() -> None:
            with suppress(ValueError):
                self.output.listeners.remove(listener)

        self.output.listeners.append(listener)
        return stop

    def when_ended(self, callback: Callable[[], None]) -> None:
        self._life.add_done_callback(lambda _: callback())

    async def wait(self, timeout: float | None = None) -> None:
        """Until the job has ended, or the time is up."""
        self.waiters += 1
        try:
            await asyncio.wait([self._life], timeout=timeout)
        finally:
            self.waiters -= 1

    async def wait_for_shell(self, timeout: float) -> None:
        """Until the shell has returned, whatever it left behind, or the time is up."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await self._returned.wait()

    async def stop(self, reason: str = "it was killed") -> None:
        """End every process of the job. Cancelling this does not spare them."""
        self._begin_stop(reason)
        await self.wait()

    def _hear(self, data: bytes) -> None:
        self._last_heard = time.monotonic()
        self.output.feed(data)

    async def _live(self) -> None:
        try:
            self.exit_code = await self._tree.shell_exit()
            if not self._stopping and await self._tree.has_survivors():
                self._background = True
                if not self._stopping:
                    self._returned.set()
                    self._check_limits()
                    await self._tree.survivors_exit()
            if self._stopping:
                await self._stopping
        finally:
            if self._timer:
                self._timer.cancel()
            self._tree.close()
            self.output.finish()
            self._returned.set()

    def _begin_stop(self, reason: str) -> None:
        if self.running and not self._stopping:
            self.stopped = reason
            self._stopping = asyncio.create_task(self._stop())

    async def _stop(self) -> None:
        if not await self._tree.end(self._settings.grace):
            self.stopped = f"{self.stopped}, but a process that is out of reach runs on"
            self._life.cancel()
        elif self._returned.is_set():
            self._life.cancel()  # It is only watching the survivors.

    def _check_limits(self) -> None:
        """One timer, set for the nearest limit. A server started on purpose may be silent."""
        if self._timer:
            self._timer.cancel()
        if self._background:
            limits = [("background_limit", self._started, "ran")]
        else:
            limits = [
                ("total_limit", self._started, "ran"),
                ("silence_limit", self._last_heard, "printed nothing"),
            ]
        deadlines = [
            (since + seconds, f"it {did} for {seconds:g} s (shell.{name})")
            for name, since, did in limits
            if (seconds := getattr(self._settings, name))
        ]
        if deadlines:
            deadline, reason = min(deadlines)
            if (left := deadline - time.monotonic()) > 0:
                self._timer = asyncio.get_running_loop().call_later(left, self._check_limits)
            else:
                self._begin_stop(reason)
