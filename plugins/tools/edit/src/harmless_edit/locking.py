"""Taking turns with other processes that edit the same files."""

import os
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

from harmless_hookspecs import ToolError
from harmless_plumbing import Lock

PATIENCE = 10


@asynccontextmanager
async def locked(paths: Iterable[Path]) -> AsyncIterator[None]:
    """It is their folders that are locked, since a write puts a new file in the old one's place."""
    folders = {next(filter(os.path.isdir, path.parents)) for path in paths}
    async with AsyncExitStack() as stack:
        for folder in sorted(folders):
            busy = ToolError(
                f"another process keeps {folder} locked. Nothing was changed. Try again."
            )
            with suppress(OSError):  # Some network file systems lock no folder.
                await stack.enter_async_context(Lock(folder, wait=PATIENCE, busy=busy, folder=True))
        yield
