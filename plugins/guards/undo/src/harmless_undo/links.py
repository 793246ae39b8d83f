"""A write to a file with several hard links changes it under all of its names."""

import asyncio
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress

from harmless_hookspecs import Act, Effect, Session, Write, workspace_folders


async def other_names(session: Session, written: Sequence[str]) -> list[Effect]:
    """Those that the workspace does not hold may be in a package cache, beyond undo."""
    effects: list[Effect] = []
    for path in written:
        with suppress(OSError):
            status = os.lstat(path)
            if stat.S_ISREG(status.st_mode) and status.st_nlink > 1:
                found = (n for top in workspace_folders(session) for n in _named(str(top), status))
                names = {path, *await asyncio.to_thread(list, found)}
                effects += map(Write, sorted(names.difference(written)))
                if len(names) < status.st_nlink:
                    effects.append(Act(f"change the hard links of {path} outside the workspace"))
    return effects


def _named(folder: str, status: os.stat_result) -> Iterator[str]:
    waiting = [folder]
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
                elif entry.inode() == status.st_ino and os.path.samestat(entry.stat(), status):
                    yield entry.path
