"""Asking Linux which folders have a new entry, so that the others need no look."""

import ctypes
import os
import struct

_EVENT = struct.Struct("iIII")
_CREATED, _MOVED_IN, _MOVED_AWAY, _ONLY_A_FOLDER = 0x100, 0x80, 0x800, 0x1000000
_UNMOUNTED_OR_EVENTS_LOST, _OF_A_FOLDER = 0x2000 | 0x4000, 0x40000000
# ext4, XFS, Btrfs, ZFS, F2FS, tmpfs and overlayfs. Of others, another machine may change files.
_LOCAL = {0xEF53, 0x58465342, 0x9123683E, 0x2FC12FC1, 0xF2F52010, 0x1021994, 0x794C7630}


class Watcher:
    """Where the system has no watcher to spare, it watches nothing."""

    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None)
        start = getattr(self._libc, "inotify_init1", None)
        self._events: int = start(os.O_NONBLOCK | os.O_CLOEXEC) if start else -1
        self._folders: dict[int, str] = {}
        self._spent = False

    def __del__(self) -> None:
        self._close()

    def watch(self, folder: str) -> bool:
        """Call it before looking at the folder."""
        name, kind = os.fsencode(folder), (ctypes.c_ulong * 32)()
        if self._events < 0 or self._libc.statfs(name, kind) or kind[0] not in _LOCAL:
            return False
        mask = _CREATED | _MOVED_IN | _MOVED_AWAY | _ONLY_A_FOLDER
        if (number := self._libc.inotify_add_watch(self._events, name, mask)) >= 0:
            self._folders[number] = folder
        elif os.access(f"{folder}/.", os.R_OK):  # Watches have run out, and editors need some.
            self._close()
            self._spent = True
        return bool(number >= 0)

    def stirred(self) -> set[str] | None:
        """The folders that need a look since the last call, or None if any may."""
        folders, doubt, self._spent = set(), self._spent, False
        while data := self._read():
            at = 0
            while at < len(data):
                number, mask, _, length = _EVENT.unpack_from(data, at)
                at += _EVENT.size + length
                doubt |= bool(mask & (_MOVED_AWAY | _UNMOUNTED_OR_EVENTS_LOST))
                folders.add(folder := self._folders.get(number, ""))
                if mask & _OF_A_FOLDER:  # It may have taken the place of one that is watched.
                    name = os.fsdecode(data[at - length : at].rstrip(b"\0"))
                    folders.add(os.path.join(folder, name))
        return None if doubt else folders

    def _read(self) -> bytes:
        try:
            return os.read(self._events, 1 << 16)
        except OSError:
            return b""

    def _close(self) -> None:
        if self._events >= 0:
            os.close(self._events)
            self._events = -1
