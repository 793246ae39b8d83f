"""Finding the `.env`-like files of a workspace, and noticing new ones without a new walk."""

import os
import struct
import time
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

from harmless_plumbing import common_git_folder

from .files import TELLING, Kind, kind_of

_EVENT = struct.Struct("iIII")
_CREATED, _MOVED_IN, _MOVED_AWAY, _ONLY_A_FOLDER = 0x100, 0x80, 0x800, 0x1000000
_UNMOUNTED_OR_EVENTS_LOST, _OF_A_FOLDER = 0x2000 | 0x4000, 0x40000000
# ext4, XFS, Btrfs, ZFS, F2FS, tmpfs and overlayfs. Of others, another machine may change files.
_LOCAL = {0xEF53, 0x58465342, 0x9123683E, 0x2FC12FC1, 0xF2F52010, 0x1021994, 0x794C7630}
MOST_FOLDERS = 100_000

_MOST_POLLED = 200
_SKIPPED = {".git", ".hg", ".svn", "node_modules", "__pycache__", "site-packages", ".cache"}
# Virtual environments and build caches say what they are.
_SKIP_MARKS = {"pyvenv.cfg", "CACHEDIR.TAG"}
# A change in the same tick of the file system's clock as a listing would go unseen.
SETTLED_NS = 20_000_000


class Watcher:
    """Asks Linux which folders have a new entry, so that the others need no look.

    Where the system has no watcher to spare, it watches nothing.
    """

    def __init__(self) -> None:
        import ctypes  # noqa: PLC0415

        self._libc, self._statfs_buffer = ctypes.CDLL(None), ctypes.c_ulong * 32
        start = getattr(self._libc, "inotify_init1", None)
        self._events: int = start(os.O_NONBLOCK | os.O_CLOEXEC) if start else -1
        self._folders: dict[int, str] = {}
        self._spent = False

    def __del__(self) -> None:
        self._close()

    def watch(self, folder: str) -> bool:
        """Call it before looking at the folder."""
        name, kind = os.fsencode(folder), self._statfs_buffer()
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


class Tree:
    def __init__(self) -> None:
        self.files: dict[str, Kind] = {}
        self._stamps: dict[str, int] = {}
        self._shallow: set[str] = set()
        self._unlisted: deque[str] = deque()
        self._polled: set[str] = set()
        """Those of which the watcher has said something, or will say nothing."""
        self._watcher: Watcher | None = None

    @property
    def folders(self) -> Iterable[str]:
        return self._stamps

    @property
    def overflowed(self) -> bool:
        return len(self._stamps) >= MOST_FOLDERS

    def add(self, root: str) -> None:
        """Watch a tree, and the folders above it alone: programs look for `.env` there too."""
        if root in self._shallow:
            self._shallow.remove(root)
            self._list(root)
        self._watch(root)
        for above in map(str, Path(root).parents):
            if above not in self._stamps:
                self._shallow.add(above)
                self._watch(above)

    def glance(self, seconds: float) -> None:
        """Look at as many folders as there is time for."""
        end = time.perf_counter() + seconds
        for _ in self.sweep():
            if time.perf_counter() > end:
                return

    def sweep(self) -> Iterator[None]:
        """Look at every folder that may have changed, with a pause after each few."""
        yield from self._walk()
        stamps, polled = self._stamps, self._polled
        if self._watcher:
            stirred = self._watcher.stirred()
            polled.update(stamps if stirred is None else stirred & stamps.keys())
        elif len(polled) > _MOST_POLLED:
            self._watcher = Watcher()
        for count, folder in enumerate(tuple(polled), 1):
            if self._watcher and self._watcher.watch(folder):
                polled.remove(folder)
            try:
                if os.stat(folder).st_mtime_ns != stamps[folder]:
                    self._list(folder)
            except OSError:
                polled.discard(folder)
                del stamps[folder]
            if count % 64 == 0:
                yield
        yield from self._walk()

    def _walk(self) -> Iterator[None]:
        while self._unlisted:
            self._list(folder := self._unlisted.popleft())
            self._polled.add(folder)
            if len(self._polled) % 20 == 0:
                yield

    def _watch(self, folder: str) -> None:
        if folder not in self._stamps and not self.overflowed:
            self._stamps[folder] = 0
            self._unlisted.append(folder)

    def _list(self, folder: str) -> None:
        try:
            stamp = os.stat(folder).st_mtime_ns
            with os.scandir(folder) as listing:
                entries = {entry.name: entry.is_dir(follow_symlinks=False) for entry in listing}
        except OSError:
            return
        self._stamps[folder] = 0 if abs(time.time_ns() - stamp) < SETTLED_NS else stamp
        names = "/".join(entries).lower()
        if any(word in names for word in TELLING):
            for name, is_folder in entries.items():
                if not is_folder and (kind := kind_of(name)):
                    self.files[os.path.join(folder, name)] = kind
        if ".git" in entries:
            self.files[f"{common_git_folder(folder)}/config"] = "registry"
        if folder not in self._shallow and not _SKIP_MARKS.intersection(entries):
            for name, is_folder in entries.items():
                if is_folder and name not in _SKIPPED:
                    self._watch(os.path.join(folder, name))
