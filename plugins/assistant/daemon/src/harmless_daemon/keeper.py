"""Keeping one service going."""

import asyncio
import time
import traceback
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress

from harmless_hookspecs import HarmlessError, Harness, Value, replace
from harmless_identities import open_identity

from .hooks import Say, Service
from .status import ServiceStatus

NO_IDENTITY = "none"
FIRST_DELAY = 1.0
_LONGEST_DELAY = 60.0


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
        try:
            async with self.post.opened(self._harness) as self.own:
                service = (await self.post.services(self.own)).get(self.status.name)
                if service is None:
                    return "No plugin offers it with the present settings."
                self._note(state="running")
                await service(self.own, self.stop, self.say)
        except HarmlessError as error:
            return str(error)
        except asyncio.CancelledError:
            if self.task.cancelling():
                raise
            return "Something that it waited for was cancelled."
        except (Exception, SystemExit) as error:
            self._harness.log(traceback.format_exc())
            return f"Unexpected {error!r}. See logs/harmless.log in {self._harness.data_dirs[0]}."
        return None

    def _note(self, **fields: object) -> None:
        self.status = replace(self.status, **fields)
        self._changed()
