"""A session's latest events, which each client reads at its own pace."""

import asyncio
import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from attrs import define

from harmless_hookspecs import to_json

# Bytes. The first is for a client that comes back, and the second for one that lags.
ALWAYS_KEPT = 256_000
MOST_KEPT = 4_000_000


def frame(event: dict[str, Any], event_id: str = "") -> bytes:
    """As a server-sent event. The JSON is ASCII on one line, so no text can end it early."""
    head = f"id: {event_id}\n" if event_id else ""
    return f"{head}event: {event['type']}\ndata: {to_json(event)}\n\n".encode()


@define(eq=False)
class Reader:
    position: int
    """The number of the last event that it has had."""


class Feed:
    """Publishing never waits, and holds nothing for each client but its position."""

    def __init__(self) -> None:
        self.position = 0
        self.readers: set[Reader] = set()
        self.closed = False
        # Numbers begin again when a session is reopened, so an old id must not pass for a new one.
        self._epoch = os.urandom(4).hex()
        self._frames: deque[bytes] = deque()
        self._size = 0
        self._news = asyncio.Event()

    @property
    def last_id(self) -> str:
        return f"{self._epoch}-{self.position}"

    def position_of(self, event_id: str) -> int:
        """-1 for an id that is not from this feed."""
        epoch, _, number = event_id.partition("-")
        known = epoch == self._epoch and number.isdecimal() and len(number) < 19
        return int(number) if known and int(number) <= self.position else -1

    def publish(self, event: dict[str, Any]) -> None:
        self.position += 1
        self._frames.append(data := frame(event, self.last_id))
        self._size += len(data)
        slowest = min((reader.position for reader in self.readers), default=self.position)
        while len(self._frames) > 1:
            is_needed = len(self._frames) <= self.position - slowest
            if self._size <= (MOST_KEPT if is_needed else ALWAYS_KEPT):
                break
            self._size -= len(self._frames.popleft())
        self.wake()

    @contextmanager
    def reading(self, position: int) -> Iterator[Reader]:
        self.readers.add(reader := Reader(position))
        try:
            yield reader
        finally:
            self.readers.remove(reader)

    def take(self, reader: Reader) -> bytes | None:
        """What the reader has not had, or None if some of that is no longer kept."""
        missed, reader.position = self.position - reader.position, self.position
        if missed > len(self._frames):
            return None
        return b"".join(reversed(list(islice(reversed(self._frames), missed))))

    async def wait(self) -> None:
        await self._news.wait()

    def wake(self) -> None:
        self._news.set()
        self._news.clear()

    def close(self) -> None:
        self.closed = True
        self.wake()
