"""Taking turns with other processes that edit the same files. The POSIX calls are here."""

import asyncio
import fcntl
import os
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path

from harmless_hookspecs import ToolError

PATIENCE = 10


@asynccontextmanager
async def locked(paths: Iterable[Path]) -> AsyncIterator[None]:
    """It is their folders that are locked, since a write puts a new file in the old one's place."""
    folders = {next(filter(os.path.isdir, path.parents)) for path in paths}
    with ExitStack() as stack:
        for folder in sorted(folders):
            with suppress(OSError):  # Some network file systems lock no folder.
                descriptor = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                await _acquire(descriptor, folder)
        yield


async def _acquire(descriptor: int, folder: Path) -> None:
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        await asyncio.sleep(0.002)
    raise ToolError(f"another process keeps {folder} locked. Nothing was changed. Try again.")
