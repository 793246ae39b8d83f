"""Changing several files, all or none, in turn with other processes that edit them."""

import os
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

from msgspec import Struct

from harmless_hookspecs import Files, HarmlessError, ToolError
from harmless_plumbing import Lock

PATIENCE = 10


class Change(Struct):
    name: str
    path: Path
    before: bytes | None
    """None is a file that does not exist."""
    after: bytes | None
    old_mode: int | None = None
    new_mode: int | None = None
    """Set on a moved file. Otherwise a file keeps its mode."""
    link: str | None = None
    """Set if the path is a symbolic link that is to be removed: where it points."""
    origin: Path | None = None
    """Set on a moved file: where it came from."""
    remarks: list[str] = []

    @property
    def is_needed(self) -> bool:
        return self.before != self.after or self.new_mode not in (None, self.old_mode)


async def commit(files: Files, changes: Iterable[Change]) -> None:
    # Removals go last, since a removed file is the hardest to bring back.
    ordered = sorted((c for c in changes if c.is_needed), key=lambda c: c.after is None)
    new_folders = {f for c in ordered for f in c.path.parents if not os.path.lexists(f)}
    done: list[Change] = []
    try:
        for change in ordered:
            await _apply(files, change, done)
    except BaseException as error:
        stuck = [c.name for c in reversed(done) if not await _revert(files, c)]
        for folder in sorted(new_folders, reverse=True):
            with suppress(OSError):
                folder.rmdir()
        if not isinstance(error, OSError | HarmlessError):
            raise
        verb = "removed" if change.after is None else "written"
        reason = str(getattr(error, "strerror", None) or error).rstrip(".")
        outcome = (
            f"These files were already changed and could not be put back: {', '.join(stuck)}."
            if stuck
            else "Nothing was changed."
        )
        raise ToolError(f"{change.name} could not be {verb}: {reason}. {outcome}") from error


async def _apply(files: Files, change: Change, done: list[Change]) -> None:
    """Add the change to `done` as soon as there is something to take back."""
    if change.after is None:
        await files.remove(change.path)
        done.append(change)
    elif change.new_mode is None:
        await files.write(change.path, change.after)
        done.append(change)
    else:
        # The mode comes before the content, so that a private file is never open to others.
        await files.write(change.path, change.before or b"")
        done.append(change)
        _set_mode(change.path, change.new_mode)
        await files.write(change.path, change.after)


async def _revert(files: Files, change: Change) -> bool:
    try:
        if change.link is not None:
            change.path.symlink_to(change.link)
        elif change.before is None:
            await files.remove(change.path)
        elif change.after is None:
            await files.write(change.path, b"")
            _set_mode(change.path, change.old_mode)
            await files.write(change.path, change.before)
        else:
            await files.write(change.path, change.before)
            if change.new_mode is not None:
                _set_mode(change.path, change.old_mode)
    except (OSError, HarmlessError):
        return False
    return True


def _set_mode(path: Path, mode: int | None) -> None:
    # `Files` has no modes, and a replacement for it may hold a file that is not on disk.
    if mode is not None:
        with suppress(FileNotFoundError):
            path.chmod(mode)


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
