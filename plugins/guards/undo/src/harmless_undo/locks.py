"""Locks that end when their file is closed or their process dies. The POSIX calls are here."""

import asyncio
import fcntl
import os
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import BinaryIO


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
    try:
        with path.open("r+b", buffering=0) as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


@asynccontextmanager
async def in_turn(paths: Iterable[Path], patience: float) -> AsyncIterator[None]:
    """Hold these locks alone, but go on without any that cannot be had in time."""
    deadline = time.monotonic() + patience
    with ExitStack() as files:
        with suppress(OSError):
            for path in paths:
                file = files.enter_context(open(path, "ab"))
                while not _take(file) and time.monotonic() < deadline:
                    await asyncio.sleep(0.002)
        yield


def _take(file: BinaryIO) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False
