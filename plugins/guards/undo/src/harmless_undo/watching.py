"""Asking Linux which folders of a large workspace need no new scan."""

import ctypes
import os
import struct
import time

from .records import Entry

_EVENT = struct.Struct("iIII")
_CHANGES, _ONLY_A_REAL_FOLDER = 0xFCE, 0x3000000
_FOLDER_MOVED_OR_EVENTS_LOST = 0x800 | 0x2000 | 0x4000
# ext4, XFS, Btrfs, ZFS, F2FS, tmpfs and overlayfs. Of others, another machine may change files.
_LOCAL = {0xEF53, 0x58465342, 0x9123683E, 0x2FC12FC1, 0xF2F52010, 0x1021994, 0x794C7630}
_TRUSTED_FOR = 60
"""Seconds. A write through a mapping that stays open causes no event."""


class Watcher:
    """Raises `OSError` if the system has no watcher to spare."""

    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None)
        if (descriptor := self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)) < 0:
            raise OSError
        self._events = os.fdopen(descriptor, "rb", buffering=0)
        self._folders: dict[int, bytes] = {}
        self._listing: dict[bytes, object] = {}
        self._linked: set[int] = set()
        self._expiry = 0.0
        self.quiet: dict[bytes, tuple[object, Entry]] = {}
        """Folders in and under which nothing has happened since they were saved as this."""
        self.was_wrong = False

    def __del__(self) -> None:
        if hasattr(self, "_events"):
            self._events.close()

    def catch_up(self) -> None:
        self._listing.clear()
        if self.was_wrong or time.monotonic() > self._expiry:
            self.quiet.clear()
            self.was_wrong, self._expiry = False, time.monotonic() + _TRUSTED_FOR
        while not self._events.closed and (data := self._events.read(1 << 16)):
            at = 0
            while at < len(data):
                number, mask, _, length = _EVENT.unpack_from(data, at)
                at += _EVENT.size + length
                if mask & _FOLDER_MOVED_OR_EVENTS_LOST:
                    self.quiet.clear()
                folder = self._folders.get(number, b"")
                self._stir(folder)

    def watch(self, folder: bytes, terms: object) -> None:
        """Call it before listing. What is found holds for as long as the terms do."""
        self._stir(folder)
        kind = (ctypes.c_ulong * 32)()
        if self._events.closed or self._libc.statfs(folder, kind) or kind[0] not in _LOCAL:
            return
        mask = _CHANGES | _ONLY_A_REAL_FOLDER
        if (number := self._libc.inotify_add_watch(self._events.fileno(), folder, mask)) >= 0:
            self._folders[number], self._listing[folder] = folder, terms
        elif os.access(folder, os.R_OK):  # The watches have run out, and editors need some too.
            self._events.close()
            self._listing.clear()
            self.quiet.clear()

    def note_links(self, folder: bytes, inodes: set[int]) -> None:
        """A write is reported only in the folder of the name that it used."""
        if inodes:
            self._listing.pop(folder, None)
            self.was_wrong |= not inodes <= self._linked
            self._linked |= inodes

    def saved(self, folder: bytes, subfolders: list[bytes], entry: Entry) -> None:
        terms = self._listing.pop(folder, None)
        if terms and all(folder + b"/" + name in self.quiet for name in subfolders):
            self.quiet[folder] = terms, entry

    def _stir(self, folder: bytes) -> None:
        while self.quiet.pop(folder, None):
            folder = os.path.dirname(folder)
