"""Telling a folder that has moved from its copy, with no mark left in either."""

import os
import struct
from contextlib import suppress
from pathlib import Path

from harmless_hookspecs import Value

_SECOND = 10**9
_AT_FDCWD, _STATX_BTIME, _STATX_SIZE, _BTIME_OFFSET = -100, 0x800, 256, 80


class Identity(Value, frozen=True):
    volume: int
    inode: int
    born: int
    """In nanoseconds, or 0 if the file system does not say. It tells a reused inode."""
    repository: str
    """The same in a repository's exact copies, and in no other clone. Empty if there is none."""

    def is_of(self, other: "Identity") -> bool:
        """Whether they are surely of one folder, whose volume's number a restart may change."""
        if (self.inode, self.born) != (other.inode, other.born):
            return False
        return bool(self.born or (self.repository and self == other))


def identify(folder: Path) -> Identity:
    status, repository = folder.stat(), ""
    top = next((each for each in (folder, *folder.parents) if os.path.exists(each / ".git")), None)
    # A time in whole seconds was set by an archive or an image, and may be anybody's.
    if top and (cloned := _cloned_at(top)) % _SECOND:
        repository = f"{cloned}:{folder.relative_to(top)}"
    return Identity(volume_of(folder), status.st_ino, _born(folder, status), repository)


def stamp_of(folder: Path) -> tuple[int, int, int]:
    """Two stats, which differ once the folder has been replaced or has become a repository."""
    status = folder.stat()
    return status.st_dev, status.st_ino, _cloned_at(folder)


def volume_of(folder: Path) -> int:
    return os.statvfs(folder).f_fsid or folder.stat().st_dev


def _cloned_at(folder: Path) -> int:
    """Git writes this file once, and a move to another file system keeps its time."""
    try:
        return (folder / ".git/description").stat().st_mtime_ns
    except OSError:
        return 0


def _born(folder: Path, status: os.stat_result) -> int:
    if seconds := getattr(status, "st_birthtime", 0):
        return int(seconds * _SECOND)
    with suppress(ImportError, AttributeError):  # Python has no statx, and an old libc neither.
        import ctypes  # noqa: PLC0415

        found = ctypes.create_string_buffer(_STATX_SIZE)
        if not ctypes.CDLL(None).statx(_AT_FDCWD, os.fsencode(folder), 0, _STATX_BTIME, found):
            whole, part = struct.unpack_from("qI", found, _BTIME_OFFSET)
            return int(whole * _SECOND + part)
    return 0
