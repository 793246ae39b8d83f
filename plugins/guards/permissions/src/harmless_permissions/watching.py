"""Keeping what was worked out from the disk, until the disk changes."""

import time
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from harmless_hookspecs import Session, StateKey
from harmless_plumbing import file_stamp

T = TypeVar("T")
Stamp = tuple[int, ...] | None

_TICK = 20_000_000
"""Nanoseconds within which two changes may get one time stamp."""

KEPT = StateKey[dict[Hashable, Any]]("permissions.kept", dict, dict, "process")


class Watch:
    def __init__(self) -> None:
        self._stamps: dict[str, Stamp] = {}
        self._settled = True

    def add(self, *paths: str) -> None:
        """Call it before reading them."""
        for path in paths:
            stamp = self._stamps.setdefault(path, file_stamp(path))
            self._settled &= stamp is None or abs(time.time_ns() - stamp[0]) > _TICK

    def holds(self) -> bool:
        return self._settled and all(file_stamp(path) == old for path, old in self._stamps.items())


def kept(session: Session, key: Hashable, work: Callable[[Watch], T]) -> T:
    """The result of `work`, which runs again once a path that it added has changed."""
    cache = session.state(KEPT).get()
    if key not in cache or not cache[key][0].holds():
        cache[key] = (watch := Watch()), work(watch)
    result: T = cache[key][1]
    return result
