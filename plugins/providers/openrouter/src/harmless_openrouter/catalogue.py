"""The windows, prices and efforts of OpenRouter's models, kept on disk between runs."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress

from harmless_hookspecs import HarmlessError, Harness, ModelInfo, Value
from harmless_plumbing import JsonFile
from harmless_wire import safe_id

_VERSION = 1
_FRESH_SECONDS = 24 * 3600


class _Saved(Value, frozen=True):
    version: int = _VERSION
    fetched_at: float = 0
    models: dict[str, ModelInfo] = {}


class SavedCatalogue:
    def __init__(
        self,
        harness: Harness,
        address: str,
        fetch: Callable[[], Awaitable[Mapping[str, ModelInfo]]],
    ) -> None:
        self._harness, self._fetch = harness, fetch
        path = harness.data_dir / "cache" / f"openrouter-{safe_id(address, '')}.json"
        self._file = JsonFile(path, _Saved, version=_VERSION)
        self._renewal: asyncio.Task[None] | None = None
        self._saved = _Saved()
        with suppress(HarmlessError):  # It is fetched again.
            self._saved = self._file.read() or self._saved

    def find(self, model: str) -> ModelInfo | None:
        """A variant such as MODEL:nitro that is not listed has its model's facts."""
        models = self._saved.models
        return models.get(model) or models.get(model.partition(":")[0])

    async def renew(self) -> Mapping[str, ModelInfo]:
        self._saved = _Saved(_VERSION, time.time(), dict(await self._fetch()))
        try:
            self._file.write(self._saved)
        except OSError as error:
            self._harness.log(f"The catalogue was not saved: {error}")
        return self._saved.models

    def renew_if_stale(self) -> None:
        """In the background, and at most once in a run."""
        if self._renewal is None and time.time() - self._saved.fetched_at > _FRESH_SECONDS:
            self._renewal = asyncio.create_task(self._renew_quietly())

    async def stop(self) -> None:
        if self._renewal:
            self._renewal.cancel()
            await asyncio.wait([self._renewal])

    async def _renew_quietly(self) -> None:
        try:
            await self.renew()
        except HarmlessError as error:
            self._harness.log(f"The catalogue was not fetched: {error}")
