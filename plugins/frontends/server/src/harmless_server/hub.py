"""The profiles that are open, and closing the sessions that nobody uses."""

import asyncio
import time
import traceback

from harmless_hookspecs import Harness, did_you_mean
from harmless_identities import current_identity, list_identities, open_identity
from harmless_plumbing import secret_variable

from .errors import Refused
from .profile import Profile
from .settings import TOKEN_VARIABLE, ServerSettings

TICK_SECONDS = 1.0
# A client needs a moment between the request that opens a session and the one that uses it.
GRACE_SECONDS = 2.0


class Hub:
    def __init__(self, harness: Harness, settings: ServerSettings) -> None:
        self.harness, self.settings = harness, settings
        self.default = current_identity(harness)
        self.closing = False
        self._profiles: dict[str | None, Profile] = {}
        self._opening = asyncio.Lock()

    async def profile(self, name: str | None) -> Profile:
        name = name or self.default
        if name not in self._profiles:
            async with self._opening:
                if name not in self._profiles and not self.closing:
                    self._profiles[name] = await self._open(name)
        if self.closing:
            raise Refused(503, "The server is shutting down.")
        return self._profiles[name]

    async def tend(self) -> None:
        while True:
            await asyncio.sleep(TICK_SECONDS)
            try:
                self._sweep()
            except Exception:
                self.harness.log(traceback.format_exc())

    async def close(self) -> None:
        self.closing = True
        async with self._opening:
            await asyncio.gather(*(profile.close() for profile in self._profiles.values()))

    async def _open(self, name: str | None) -> Profile:
        if name != self.default:
            known = [identity.name for identity in await list_identities(self.harness)]
            if name and name not in known:
                hint = did_you_mean(name, known) or " GET /v1/profiles lists them."
                raise Refused(404, f"There is no profile {name[:100]!r}.{hint}")
        harness = await open_identity(self.harness, name, remote=True)
        # Stored sessions may be shown before any is opened, which is when keys are learnt.
        await harness.connections()
        secret_variable(harness, TOKEN_VARIABLE)
        await harness.hooks.collect("learn_secrets", harness=harness, opening=False)
        return Profile(name, harness)

    def _sweep(self) -> None:
        settings, now = self.settings, time.monotonic()
        idle = [(c, profile) for profile in self._profiles.values() for c in profile.tend(settings)]
        idle.sort(key=lambda pair: pair[0].last_used, reverse=True)
        for rank, (conversation, profile) in enumerate(idle):
            allowed = settings.idle_timeout if rank < settings.max_idle else GRACE_SECONDS
            if now - conversation.last_used > allowed:
                profile.release(conversation)
