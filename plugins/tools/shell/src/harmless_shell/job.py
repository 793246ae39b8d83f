"""One command, from its start until all that it started has ended."""

import asyncio
import re
import time
from collections.abc import Callable
from contextlib import suppress

from harmless_cmdline import analyse
from harmless_hookspecs import Session, one_line
from harmless_process import Invocation, Process

from . import processes
from .output import Output
from .settings import ShellSettings
from .tree import ProcessTree

_DETACHERS = ("nohup", "disown", "setsid")
_PROMPT_SECONDS = 0.15
# An unfinished line may as well be a test's name, a row of dots or a progress bar.
_PROMPT = re.compile(r"(?i)(?!.*\d%).*(?:[:>$#%=)\]\u276f\u203a»]\s*$|\?|\bpress )")
_HAS_AN_END = re.compile(
    r"(?<![a-z])(?:(?:py|unit|vi|c|next)?tests?|r?spec|check|verify|e2e|bench|tox|nox|jest|mocha"
    r"|cypress|phpunit|c?make|ninja|build|install|train)(?![a-z])"
)


class Job:
    """Other plugins use `id`, `command`, `running`, `exit_code`, `follow`, `wait` and `stop`."""

    def __init__(
        self,
        session: Session,
        invocation: Invocation,
        started: tuple[Process, int, int],
        *,
        background: bool,
        tty: bool,
    ) -> None:
        self.id = ""
        """Given when it goes to the background."""
        self.command, self.cwd, self.tty = invocation.command, invocation.cwd, tty
        self.confinement = invocation.confinement
        self.mark = invocation.environment.get(processes.MARK, "none")
        self.variables: dict[str, str | None] = {}
        """What it is known to have, for judging what is typed into it."""
        self.typed = ""
        """The line that has been begun at its terminal."""
        self.unclosed = ""
        """The lines before that, while a shell would still be reading them as one."""
        self.is_told = False
        """Whether its end has been announced, or needs no announcing."""
        self.is_users = False
        """The user started or ended it, so its end starts no turn."""
        self.outlived_shell = False
        self.exit_code: int | None = None
        """The shell's own. What it started may run on."""
        self.stopped: str | None = None
        """Why it was ended early."""
        self.output = Output(session)
        self.remarks = started[0].remarks
        self.waiters = 0
        self._settings = session.harness.settings(ShellSettings)
        self.background = background
        self._started = self._last_heard = time.monotonic()
        self._returned = asyncio.Event()
        self._stopping: asyncio.Task[None] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self.tree = ProcessTree(started, self.mark, self._hear)
        self._detaches = self.tree.follows_mark = _detaches(invocation)
        self._life = asyncio.create_task(self._live())
        self._check_limits()

    @property
    def running(self) -> bool:
        return not self._life.done()

    @property
    def name(self) -> str:
        return f"{self.id} ({one_line(self.command, 100)})"

    @property
    def is_detached(self) -> bool:
        """It is meant to outlive Harmless."""
        return self._detaches or self.tree.has_left()

    @property
    def at_prompt(self) -> bool:
        if not (self.tty and self.running):
            return False
        asks = self.typed or _PROMPT.match(self.output.unfinished[-200:])
        return bool(asks) or processes.reads_keys(self.tree.members())

    @property
    def listens(self) -> bool:
        return processes.listens(self.tree.members())

    @property
    def stays(self) -> bool:
        """By all signs it was started to stay, and has no end to wait for."""
        if (self.is_detached and not self.confinement) or (self.background and self.at_prompt):
            return True
        # Tests listen too, and what is detached in the sandbox would be lost with the session.
        return (self.is_detached or (self.background and self.listens)) and not self._has_an_end()

    @property
    def status(self) -> str:
        if self.running:
            return f"running, for {time.monotonic() - self._started:.0f} s so far"
        if self.stopped:
            return f"stopped: {self.stopped}"
        if self.outlived_shell:
            return "ended; the exit code of what ran with & is not known"
        return f"ended with exit code {self.exit_code}"

    @property
    def ending(self) -> str:
        """For whoever announces the end. `shell_output` would give the same again."""
        output = self.output.peek().rstrip("\n")
        remarks = self.remarks(output, bool(self.exit_code or self.stopped))
        shown = f"Its new output:\n{output}" if output else "It has no new output."
        return "\n".join([f"{self.name} {self.status}. {shown}", *(f"[{r}]" for r in remarks)])

    def tail(self) -> str:
        return self.output.last_lines()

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

    async def wait_for_calm(self, timeout: float, idle: float) -> bool:
        """Until it waits at a prompt, or has done nothing for `idle` seconds, if either comes."""
        began = acted = time.monotonic()
        last: object = None
        while self.running and (now := time.monotonic()) < began + timeout:
            if (doing := processes.activity(self.tree.members())) != last:
                last, acted = doing, now
            calm = now - max(acted, self._last_heard)
            if calm > idle or (calm > _PROMPT_SECONDS and self.at_prompt):
                return True
            if self.outlived_shell and not self.id:
                break
            await self.wait(0.05)
        return False

    def let_stay(self) -> None:
        """From now on it may be silent, and run long."""
        self.background = True
        self._check_limits()

    async def abandon(self) -> None:
        """Stop watching it, and leave it to run."""
        self.tree.abandon()
        self._life.cancel()
        await self.wait()

    async def stop(self, reason: str = "it was killed") -> None:
        """End every process of the job. Cancelling this does not spare them."""
        self._begin_stop(reason)
        await self.wait()

    async def dismiss(self) -> None:
        self.is_users = True
        await self.stop("the user ended it")

    def _has_an_end(self) -> bool:
        """Whether its processes are named as tests and builds are. Folders' names do not count."""
        programs = processes.programs(self.tree.members()).values()
        return any(_HAS_AN_END.search(word.rpartition("/")[2]) for w in programs for word in w)

    def _hear(self, data: bytes) -> None:
        self._last_heard = time.monotonic()
        self.output.feed(data)

    async def _live(self) -> None:
        try:
            self.exit_code = await self.tree.shell_exit()
            has_survivors = not self._stopping and await self.tree.has_survivors()
            if has_survivors and not self._stopping:
                self.outlived_shell = True
                self._returned.set()
                self.let_stay()
                await self.tree.survivors_exit()
            if self._stopping:
                await self._stopping
        finally:
            if self._timer:
                self._timer.cancel()
            self.tree.close()
            self.output.finish()
            self._returned.set()

    def _begin_stop(self, reason: str) -> None:
        if self.running and not self._stopping:
            self.stopped = reason
            self._stopping = asyncio.create_task(self._stop())

    async def _stop(self) -> None:
        if not await self.tree.end(self._settings.grace):
            self.stopped = f"{self.stopped}, but a process that is out of reach runs on"
            self._life.cancel()
        elif self._returned.is_set():
            self._life.cancel()  # It is only watching the survivors.

    def _check_limits(self) -> None:
        """One timer, set for the nearest limit. A server started on purpose may be silent."""
        if self._timer:
            self._timer.cancel()
        if self.background:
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


def _detaches(invocation: Invocation) -> bool:
    if not any(word in invocation.command for word in _DETACHERS):
        return False
    line = analyse(invocation.command, str(invocation.cwd))
    return any(command.program in _DETACHERS for command in line.commands)
