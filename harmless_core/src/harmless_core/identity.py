"""Telling a folder that has moved from its copy, with no mark left in either."""

import os
import struct
from contextlib import suppress
from pathlib import Path

from harmless_hookspecs import Value

_SECOND = 10**9
_WRITTEN_ONCE = ".git/description"
_AT_FDCWD, _INODE_AND_BIRTH, _ROOM, _OVERLAYFS = -100, 0x900, 256, 0x794C7630


class Identity(Value, frozen=True):
    inode: int
    born: int
    """In nanoseconds, or 0 if the file system does not say. It tells a reused inode."""
    repository: str
    """The same in a repository's exact copies, and in no other clone. Empty if there is none."""

    def is_of(self, other: "Identity") -> bool:
        """Whether they are surely of one folder, wherever each was seen."""
        if (self.inode, self.born) != (other.inode, other.born):
            return False
        return bool(self.born or (self.repository and self == other))

    def is_still_at(self, folder: str | Path) -> bool:
        """Whether its own path has not been emptied or given to another. It costs one stat."""
        try:
            inode, born = _inode_and_birth(folder)
        except OSError:
            return False
        return inode == self.inode and (born == self.born or _is_in_overlay(folder))


def identify(folder: Path) -> Identity:
    repository = ""
    top = next((each for each in (folder, *folder.parents) if os.path.exists(each / ".git")), None)
    with suppress(OSError):
        # A time in whole seconds was set by an archive or an image, and may be anybody's.
        if top and (cloned := (top / _WRITTEN_ONCE).stat().st_mtime_ns) % _SECOND:
            repository = f"{cloned}:{folder.relative_to(top)}"
    return Identity(*_inode_and_birth(folder), repository)


def stamp_of(folder: Path) -> tuple[int, int, int]:
    """While it is the same, so is the folder. No copy or archive can set a time of change."""
    status = steady = folder.stat()
    with suppress(OSError):
        steady = (folder / _WRITTEN_ONCE).stat()
    return status.st_dev, status.st_ino, steady.st_ctime_ns


def _inode_and_birth(folder: str | Path) -> tuple[int, int]:
    if found := _ask_linux("statx", _AT_FDCWD, os.fsencode(folder), 0, _INODE_AND_BIRTH):
        inode, whole, part = struct.unpack_from("32xQ40xqI", found)
        return inode, whole * _SECOND + part
    status = os.stat(folder)
    return status.st_ino, int(getattr(status, "st_birthtime", 0) * _SECOND)


def _is_in_overlay(folder: str | Path) -> bool:
    """In a container, a folder of the image is born again when something is first written in it."""
    found = _ask_linux("statfs", os.fsencode(folder))
    return bool(found) and struct.unpack_from("l", found) == (_OVERLAYFS,)


def _ask_linux(function: str, *arguments: int | bytes) -> bytes:
    """What a call that Python lacks fills in. Empty if it fails, or an old libc lacks it too."""
    if os.uname().sysname == "Linux":
        with suppress(ImportError, AttributeError):
            import ctypes  # noqa: PLC0415

            found = ctypes.create_string_buffer(_ROOM)
            if not getattr(ctypes.CDLL(None), function)(*arguments, found):
                return found.raw
    return b""
