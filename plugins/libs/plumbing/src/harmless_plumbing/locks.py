"""Locks between processes. One ends when it is released, or when its process dies."""

import asyncio
import fcntl
import math
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from harmless_hookspecs import HarmlessError

_PAUSE = 0.003


class Lock:
    """On a file, which is made if need be, or on a `folder`. It is not re-entrant.

    `with` and `async with` wait up to `wait` seconds, and then raise `busy`.
    """

    def __init__(
        self,
        path: Path,
        *,
        wait: float = math.inf,
        busy: HarmlessError | None = None,
        folder: bool = False,
    ) -> None:
        self._descriptor: int | None = None
        self.path, self._wait, self._busy = path, wait, busy
        self._is_folder = folder

    def take(self) -> bool:
        """Try once, without waiting."""
        while True:
            descriptor = self._open()
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                # Its last holder may have deleted it, and a deleted file keeps nobody out.
                if self._is_folder or os.fstat(descriptor).st_nlink:
                    self._descriptor = descriptor
                    return True
            except BlockingIOError:
                return False
            finally:
                if descriptor != self._descriptor:
                    os.close(descriptor)

    def release(self) -> None:
        descriptor, self._descriptor = self._descriptor, None
        if descriptor is not None:
            # A child that is being started shares the descriptor, so closing is not enough.
            fcntl.flock(descriptor, fcntl.LOCK_UN)
            os.close(descriptor)

    __del__ = release

    def __enter__(self) -> Self:
        for pause in self._pauses():
            time.sleep(pause)
        return self

    async def __aenter__(self) -> Self:
        for pause in self._pauses():
            await asyncio.sleep(pause)
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    async def __aexit__(self, *_: object) -> None:
        self.release()

    def _pauses(self) -> Iterator[float]:
        deadline = time.monotonic() + self._wait
        while not self.take():
            if time.monotonic() >= deadline:
                raise self._busy or HarmlessError(f"Another process holds {self.path}. Try again.")
            yield _PAUSE

    def _open(self) -> int:
        if self._is_folder:
            return os.open(self.path, os.O_RDONLY | os.O_DIRECTORY)
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        return os.open(self.path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)


def is_locked(path: Path, *, or_shared: bool = False) -> bool:
    """Whether somebody holds it alone, or with `or_shared` in any way. It makes no file.

    To look is to hold it for a moment, which a taker must bear with.
    """
    try:
        with path.open("r+b", buffering=0) as file:
            fcntl.flock(file, (fcntl.LOCK_EX if or_shared else fcntl.LOCK_SH) | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
