"""Locks that end when their file is closed or their process dies. The POSIX calls are here."""

import fcntl
import os
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from harmless_hookspecs import HarmlessError
from harmless_plumbing import Lock, is_locked


def hold(path: Path, *, exclusive: bool = False) -> BinaryIO:
    """Wait for a lock, and return the file to close when done."""
    file = os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "rb", buffering=0)
    try:
        fcntl.flock(file, fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH)
    except BaseException:
        file.close()
        raise
    return file


def is_held(path: Path) -> bool:
    return is_locked(path, or_shared=True)


@asynccontextmanager
async def in_turn(paths: Iterable[Path], patience: float) -> AsyncIterator[None]:
    """Hold these locks alone, but go on without any that cannot be had in time."""
    deadline = time.monotonic() + patience
    async with AsyncExitStack() as locks:
        with suppress(OSError):
            for path in paths:
                with suppress(HarmlessError):
                    await locks.enter_async_context(Lock(path, wait=deadline - time.monotonic()))
        yield
