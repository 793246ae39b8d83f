"""Saving what is at a path.

A folder is first surveyed, by `stat` alone, so that a limit is met before anything is copied.
Then only the files whose stamps have changed are read.
"""

import errno
import math
import os
import stat
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from operator import attrgetter
from threading import Event

from msgspec import Struct

from harmless_hookspecs import HarmlessError

from .contents import Contents, Listing, Stamp
from .coverage import CACHES, Rules, is_repository, is_small, rules_above
from .files import LARGE, TOO_LARGE, UNREADABLE, digest_file, identity, read_entry, signs, skipped
from .records import Entry, is_under
from .repositories import is_object, split
from .settings import MEGABYTE
from .store import Store
from .watching import Watcher

WORTH_WATCHING = 5000
_SMALL_IGNORED = (200, 5 * MEGABYTE)
_SMALL_DECLARED = (5000, 100 * MEGABYTE)
_DEEPEST = 150
_SECOND = 1_000_000_000
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_LARGE_IGNORED = "a large folder that is ignored"

_stamp: Callable[[os.stat_result], Stamp | None] = attrgetter(
    "st_ctime_ns", "st_mtime_ns", "st_size"
)


class OverLimit(HarmlessError):
    """A folder is too much to save."""


class Interrupted(Exception):
    """The call that the scan was for has been aborted."""


class _Survey(Struct):
    """A folder in which something has changed."""

    path: bytes
    old: Listing | None
    new: Listing
    subfolders: "dict[bytes, Entry | _Survey]"


class Scanner:
    def __init__(
        self, store: Store, contents: Contents, stop: Event | None = None, *, history: bool = True
    ) -> None:
        """Without `history`, the folders of git and its like are left out."""
        self._history, self._folders = history, dict[bytes, bool]()
        self._contents, self._settings, self._stop = contents, store.settings, stop or Event()
        self._largest = store.settings.max_file_mb * MEGABYTE
        names = ("", "checkpoints", "sessions", "logs")
        own = (folder / name for folder in store.data_dirs for name in names)
        self._own = set(map(os.fsencode, own))
        self._store = os.fsencode(store.folder.parent)
        self._memory = store.memory
        self._watcher: Watcher | None = None
        self.unwatched: set[bytes] = set()
        """The large ignored folders that were met."""
        self._restart()

    def workspace(self, root: bytes) -> Entry | None:
        """Raises `OverLimit`."""
        if root == b"/":
            raise OverLimit("is the whole file system")
        if not os.path.isdir(root):
            return self.single(root)
        memory, rules = self._memory, rules_above(root)
        watcher = memory.watcher if self._history else None
        found = self._tree(root, rules, watcher)
        if watcher and watcher.was_wrong:
            found = self._tree(root, rules, watcher)
        if not memory.watcher and self._listed > WORTH_WATCHING and sys.platform == "linux":
            with suppress(OSError):
                memory.watcher = Watcher()
        return found

    def declared(self, path: bytes) -> Entry | None:
        """A path that a call names. It is saved even if it is ignored, or a large file."""
        if not (self.is_reached(path) and os.path.lexists(path)):
            return None
        if os.path.islink(path) or not os.path.isdir(path):
            return self._read(path, self._settings.max_workspace_mb * MEGABYTE)
        if not is_small(path, *_SMALL_DECLARED):
            return skipped("a large folder outside the checkpoints", os.lstat(path))
        return self._tree(path, Rules())

    def single(self, path: bytes) -> Entry | None:
        """One path, without what a folder holds. A large file is read, but not saved."""
        return self._read(path, math.inf, digest_file) if self.is_reached(path) else None

    def is_reached(self, path: bytes) -> bool:
        """Nothing is reached through a link, nor in the store."""
        if (folder := path.rpartition(b"/")[0] or b"/") not in self._folders:
            try:
                is_real = os.path.realpath(folder, strict=True) == folder
            except OSError as error:
                is_real = error.errno == errno.EACCES  # Reading will say so.
            self._folders[folder] = is_real and not is_under(folder, [self._store])
        return self._folders[folder]

    def _restart(self) -> None:
        self._began = time.time_ns()
        self._deadline = time.monotonic() + self._settings.timeout
        self._files = self._bytes = self._listed = 0

    def _tree(self, root: bytes, rules: Rules, watcher: "Watcher | None" = None) -> Entry | None:
        self._restart()
        self._watcher = watcher
        if watcher:
            watcher.catch_up()
        found = self._survey(root, rules, 0)
        return self._save(found) if isinstance(found, _Survey) else found

    def _survey(self, path: bytes, rules: Rules, depth: int) -> Entry | _Survey | None:
        if depth > _DEEPEST:
            return skipped("it lies too deep")
        old = self._contents.listing(path)
        try:
            if self._watcher:
                terms = rules.key, os.lstat(path).st_ino
                if old and self._watcher.quiet.get(path) == (terms, old.entry):
                    return old.entry
                self._watcher.watch(path, terms)
            status, files, stamps, folders = self._list(path, old)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError:
            return skipped(UNREADABLE)
        if old and old.inode != status.st_ino:
            old = None  # Files keep their stamps when a folder above them is moved here.
        same = old is not None and old.stamp == _stamp(status) and old.stamps == stamps
        size = (
            old.size if old and same else sum(s[2] for s in stamps if s and s[2] <= self._largest)
        )
        self._listed += len(files)
        in_history = bool(split(path + b"/HEAD")[0])
        self._count(*((0, 0) if in_history else (len(files) + 1, size)))
        if folders and b".gitignore" in files:
            rules = rules.entering(path)
        if old and old.rules == rules.key and old.folders == folders:
            ignored = old.ignored
        else:
            ignored, same = [name for name in folders if rules.ignores(path + b"/" + name)], False
        subfolders: dict[bytes, Entry | _Survey] = {}
        for name in folders:
            if found := self._subfolder(path + b"/" + name, name in ignored, rules, depth + 1):
                subfolders[name] = found
        if old and same and old.subfolders == subfolders:
            if self._watcher:
                self._watcher.saved(path, folders, old.entry)
            return old.entry
        entry = Entry("folder", stat.S_IMODE(status.st_mode))
        inode, stamp = status.st_ino, _stamp(status)
        new = Listing(inode, stamp, files, stamps, folders, rules.key, ignored, {}, entry, size)
        return _Survey(path, old, new, subfolders)

    def _subfolder(
        self, path: bytes, ignored: bool, rules: Rules, depth: int
    ) -> Entry | _Survey | None:
        if path in self._own:
            return None
        if is_repository(path.rpartition(b"/")[2]):
            if not self._history:
                return skipped("commits, branches, the index and the stash are never touched")
            if os.path.islink(path) or not os.path.isdir(path):
                return self._read(path, self._largest)
            return self._survey(path, Rules(), depth)
        if ignored and not is_small(path, *_SMALL_IGNORED):
            self.unwatched.add(path)
            return skipped(_LARGE_IGNORED, os.lstat(path))
        return self._survey(path, rules, depth)

    def _list(
        self, path: bytes, old: Listing | None
    ) -> tuple[os.stat_result, list[bytes], list[Stamp | None], list[bytes]]:
        """Nearly all the time of a scan is spent here."""
        descriptor = os.open(path, _FOLDER)
        try:
            status = os.fstat(descriptor)
            if old and old.stamp == _stamp(status) and old.inode == status.st_ino:
                files, folders = old.files, old.folders
            else:
                files, folders = self._names(path)
            try:
                found = [os.lstat(name, dir_fd=descriptor) for name in files]
            except FileNotFoundError:
                return status, files, [None] * len(files), folders  # Reading will sort them out.
            if self._watcher and not is_object(split(path)[1]):
                self._watcher.note_links(path, {it.st_ino for it in found if it.st_nlink > 1})
            return status, files, [*map(_stamp, found)], folders
        finally:
            os.close(descriptor)

    def _names(self, path: bytes) -> tuple[list[bytes], list[bytes]]:
        files: list[bytes] = []
        folders: list[bytes] = []
        with os.scandir(path) as entries:
            for entry in entries:
                if not (entry.is_dir(follow_symlinks=False) or is_repository(entry.name)):
                    files.append(entry.name)
                elif entry.name not in CACHES:
                    folders.append(entry.name)
                if len(files) > self._settings.max_files:
                    self._count(len(files), 0)
        return files, folders

    def _count(self, files: int, size: int) -> None:
        self._files += files
        self._bytes += size
        limits = self._settings
        if self._stop.is_set():
            raise Interrupted
        if self._files > limits.max_files:
            raise OverLimit(f"holds over {limits.max_files:,} files (undo.max_files)")
        if self._bytes > limits.max_workspace_mb * MEGABYTE:
            raise OverLimit(f"holds over {limits.max_workspace_mb:g} MB (undo.max_workspace_mb)")
        if time.monotonic() > self._deadline:
            raise OverLimit(f"takes over {limits.timeout:g} s to save (undo.timeout)")

    def _save(self, survey: _Survey) -> Entry:
        old, new = survey.old, survey.new
        for name, found in survey.subfolders.items():
            new.subfolders[name] = self._save(found) if isinstance(found, _Survey) else found
        old_tree = self._contents.tree(old.entry) if old else {}
        old_stamps = dict(zip(old.files, old.stamps, strict=True)) if old else {}
        tree = dict(new.subfolders)
        for index, (name, stamp) in enumerate(zip(new.files, new.stamps, strict=True)):
            entry = old_tree.get(name) if stamp and stamp == old_stamps.get(name) else None
            if entry is None:
                self._count(0, 0)
                entry = self._read(survey.path + b"/" + name, self._largest)
                # What was skipped is looked at again, since the limit may have been raised.
                saved = entry is not None and entry.kind != "skipped"
                new.stamps[index] = self._trusted(stamp) if saved else None
            if entry:
                tree[name] = entry
        new.stamp = self._trusted(new.stamp)
        new.entry = Entry("folder", new.entry.mode, self._contents.put_tree(tree))
        if new != old:
            self._contents.remember(survey.path, new)
        if self._watcher:
            self._watcher.saved(survey.path, new.folders, new.entry)
        return new.entry

    def _trusted(self, stamp: Stamp | None) -> Stamp | None:
        """A file that changes again within one tick of the file system's clock keeps its stamp."""
        if stamp is None:
            return None
        tick = _SECOND // 40 if stamp[0] % (_SECOND // 100) else 2 * _SECOND
        return stamp if stamp[0] + tick < self._began else None

    def _read(
        self, path: bytes, largest: float, put_large: Callable[[bytes], bytes] | None = None
    ) -> Entry | None:
        contents = self._contents
        try:
            status = os.lstat(path)
            # Git's packs are never written again, so a link to one is as good as a copy.
            link = status.st_size > LARGE and is_object(split(path)[1])
            free = link and status.st_dev == os.stat(self._store).st_dev
            if status.st_size > largest and stat.S_ISREG(status.st_mode) and not free:
                return skipped(TOO_LARGE, status)
            put_large = put_large or partial(contents.large_files.put, link=link)
            entry = read_entry(path, status, contents.put, put_large)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError:
            return self._unreadable(path)
        if entry.kind == "file":
            contents.note(identity(status), entry.digest)
            if status.st_size > self._largest:  # Format 1 knows such a file by this alone.
                contents.note(signs(status), entry.digest)
        return entry

    def _unreadable(self, path: bytes) -> Entry:
        """A file of which only the mode has changed is still known."""
        with suppress(OSError):
            digest = self._contents.known(identity(status := os.lstat(path)))
            if digest and self._contents.is_small(digest):
                return Entry("file", stat.S_IMODE(status.st_mode), digest)
        return skipped(UNREADABLE)
