"""Starting every service, keeping each one going, and stopping them together."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Mapping
from contextlib import asynccontextmanager, suppress

from harmless_hookspecs import HarmlessError, Harness, Value, did_you_mean, printable, replace
from harmless_identities import open_identity
from harmless_plumbing import timestamp

from . import DaemonSettings
from .hooks import Say, Service
from .status import ServiceStatus, Status, only_daemon, write_status

NO_IDENTITY = "none"
FIRST_DELAY = 1.0
_LONGEST_DELAY = 60.0
SECONDS_BETWEEN_LOOKS = 2.0
SECONDS_TO_CANCEL = 5


class Post(Value, frozen=True):
    """Whom a set of services works for: an identity, `NO_IDENTITY`, or with None the daemon."""

    identity: str | None

    @asynccontextmanager
    async def opened(self, harness: Harness) -> AsyncIterator[Harness]:
        """Settings and plugins are read afresh, so that a retry sees what the user has mended."""
        async with await open_identity(harness, self.identity) as own:
            own.require_valid_settings()
            await own.connections()  # Learns which secrets `scrub` must mask.
            yield own

    async def services(self, own: Harness) -> dict[str, Service]:
        hook = "register_identity_services" if self.identity else "register_services"
        found: dict[str, Service] = {}
        for answer in reversed(await own.hooks.lenient.collect(hook, harness=own)):
            if isinstance(answer, Mapping):
                found.update(answer)
            else:
                own.warn(f"{hook} must return names with their services, not {answer!r:.100}.")
        return found


class ServiceRunner:
    def __init__(
        self, harness: Harness, post: Post, name: str, say: Say, changed: Callable[[], None]
    ) -> None:
        self.post, self.stop = post, asyncio.Event()
        self.status = ServiceStatus(name, None if post.identity == NO_IDENTITY else post.identity)
        self.own: Harness | None = None
        self._harness, self._say, self._changed = harness, say, changed
        self.task = asyncio.create_task(self._keep())

    def say(self, text: str) -> None:
        self._say(f"{self.status.label}: {text}")

    async def _keep(self) -> None:
        delay = FIRST_DELAY
        while not self.stop.is_set():
            began = time.monotonic()
            problem = await self._attempt()
            if self.stop.is_set():
                return self.say(f"Failed as it stopped. {problem}") if problem else None
            if time.monotonic() - began > _LONGEST_DELAY:
                delay = FIRST_DELAY
            problem = self._harness.scrub(problem or "It ended without being told to.")
            # One that fails the same way for days must not fill the log.
            if delay < _LONGEST_DELAY or problem != self.status.error:
                self.say(f"Failed, and is tried again in {delay:g} s. {problem}")
            self._note(state="retrying", failures=self.status.failures + 1, error=problem)
            with suppress(TimeoutError):
                await asyncio.wait_for(self.stop.wait(), delay)
            delay = min(delay * 2, _LONGEST_DELAY)
        return None

    async def _attempt(self) -> str | None:
        """What went wrong, if anything did."""
        service = None
        try:
            async with self.post.opened(self._harness) as self.own:
                service = (await self.post.services(self.own)).get(self.status.name)
                if service is None:
                    return "No plugin offers it with the present settings."
                self._note(state="running")
                await service(self.own, self.stop, self.say)
        except asyncio.CancelledError:
            if self.task.cancelling():
                raise
            return "Something that it waited for was cancelled."
        except (Exception, SystemExit) as error:
            return self._harness.hooks.explain(error, service)
        return None

    def _note(self, **fields: object) -> None:
        self.status = replace(self.status, **fields)
        self._changed()


class Daemon:
    def __init__(self, harness: Harness, show: Say, without: Collection[str] = ()) -> None:
        self._harness, self._show = harness, show
        self._settings = harness.settings(DaemonSettings)
        self._without = {name.lower() for name in (*self._settings.without, *without)}
        self._started_at = timestamp()
        self._stop, self._hurry = asyncio.Event(), asyncio.Event()
        self._keepers: list[ServiceRunner] = []
        self._offered: dict[Post, list[str]] = {}
        self._told: set[str] = set()

    def interrupt(self) -> None:
        """The first call starts the shutdown, and the second cuts it short."""
        (self._hurry if self._stop.is_set() else self._stop).set()

    async def run(self) -> bool:
        """Until it is interrupted or cancelled. False if some service had to be cut off."""
        self._harness.require_valid_settings()
        with only_daemon(self._harness):
            self._record()
            try:
                self._say(f"Running as process {os.getpid()}.")
                await self._look()
                self._check_without()
                while not self._stop.is_set():
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self._stop.wait(), SECONDS_BETWEEN_LOOKS)
                        break
                    await self._look()
            finally:
                graceful = await self._shut_down()
        return graceful

    async def _look(self) -> None:
        """Follow the identities as they come and go, and pass on warnings."""
        posts = await find_posts(self._harness)
        for keeper in self._keepers:
            if keeper.post not in posts and not keeper.stop.is_set():
                keeper.say("Stopping, because its identity is gone or cannot be read.")
                keeper.stop.set()
                self._offered.pop(keeper.post, None)
        if ended := [keeper for keeper in self._keepers if keeper.task.done()]:
            self._keepers = [keeper for keeper in self._keepers if keeper not in ended]
            self._record()
        for post in posts:
            if post not in self._offered:
                await self._start(post)
        for harness in (self._harness, *(keeper.own for keeper in self._keepers if keeper.own)):
            self._tell_once(harness.warnings)

    async def _start(self, post: Post) -> None:
        try:
            async with post.opened(self._harness) as own:
                self._offered[post] = list(await post.services(own))
                self._tell_once(own.warnings)
        except (HarmlessError, OSError) as error:
            whose = f" for the identity {post.identity}" if post.identity else ""
            return self._tell_once([f"Nothing is started{whose} until this is mended: {error}"])
        names = sorted(name for name in self._offered[post] if name.lower() not in self._without)
        added = [
            ServiceRunner(self._harness, post, name, self._say, self._record) for name in names
        ]
        self._keepers += added
        if added:
            self._say(f"Starting {', '.join(keeper.status.label for keeper in added)}.")
        return self._record()

    def _check_without(self) -> None:
        known = {name.lower() for names in self._offered.values() for name in names}
        for name in sorted(self._without - known):
            self._say(f"There is no service {name!r} to leave out.{did_you_mean(name, known)}")

    async def _shut_down(self) -> bool:
        grace = self._settings.grace
        self._say(f"Stopping. Services have {grace:g} s, or until a second signal.")
        self._stop.set()
        for keeper in self._keepers:
            keeper.stop.set()
        ended = asyncio.gather(*(keeper.task for keeper in self._keepers), return_exceptions=True)
        hurried = asyncio.create_task(self._hurry.wait())
        try:
            await asyncio.wait([ended, hurried], timeout=grace, return_when="FIRST_COMPLETED")  # type: ignore[type-var]
        finally:
            hurried.cancel()
            late = [keeper for keeper in self._keepers if not keeper.task.done()]
            for keeper in late:
                keeper.say("It had not stopped, and is cut off.")
                keeper.task.cancel()
            await asyncio.wait([ended], timeout=SECONDS_TO_CANCEL)
        self._say("Stopped.")
        return not late

    def _record(self) -> None:
        services = tuple(keeper.status for keeper in self._keepers)
        write_status(self._harness, Status(True, os.getpid(), self._started_at, services))

    def _tell_once(self, texts: Iterable[str]) -> None:
        for text in texts:
            if text not in self._told:
                self._told.add(text)
                self._say(text)

    def _say(self, text: str) -> None:
        # Indented, so that nothing which a service quotes can pass for a line of the log.
        lines = printable(self._harness.scrub(text)).splitlines()
        with suppress(OSError):  # Whoever read the log may have gone.
            self._show(f"{timestamp()} " + "\n  ".join(lines))


async def find_posts(harness: Harness) -> list[Post]:
    answers = await harness.hooks.collect("identities_in_use", harness=harness)
    return [Post(None), Post(NO_IDENTITY), *(Post(name) for names in answers for name in names)]
