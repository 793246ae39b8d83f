"""What a traced command is about to change, written down while it waits and replayed later.

A journal is a folder with a log that only grows, and the large files that the log names. Writing
takes neither the store's lock nor its database, and what is written survives `kill -9`.
"""

import os
import stat
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from msgspec import Struct, msgpack

from .contents import Contents
from .coverage import is_cache
from .files import LARGE, UNREADABLE, LargeFiles, digest_of, identity, look, read_entry, skipped
from .locks import hold
from .records import Change, Entry, Step, Target, is_under, moved
from .scanning import Scanner

BACKGROUND = "it changed while a background job ran"
JOB = "it changed again long after a background job wrote it"
KILLED = "it changed after Harmless was killed"

_FEW, _SMALL = 500, 1_000_000
"""What a command creates is saved, for diffs and merges, only if there is little of it."""
_AT_ONCE, _SOON = 250_000_000, 5_000_000_000
"""Nanoseconds from a command's opening a file to the last write, within which that is its own."""


class Record(Struct, array_like=True, gc=False):
    """What was at a path when a change to it was announced, or with `to`, a move."""

    path: bytes
    heard_at: int
    entry: Entry | None = None
    content: bytes | None = None
    identity: bytes = b""
    to: bytes = b""


_decode = msgpack.Decoder(Record).decode


class Journal:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700)
        self.name, self._large_files = folder.name, LargeFiles(folder)
        self._log = hold(folder / "log")
        self._size = 0
        self._new: dict[bytes, bool] = {}
        """For each path in the log, whether nothing was there at first."""
        self._moved: set[bytes] = set()

    def close(self) -> None:
        self._log.close()

    def is_slow(self, kind: str, path: bytes) -> bool:
        return kind == "move" or (kind != "create" and _size(path) > LARGE)

    def give_up(self, paths: list[bytes], *, trees: bool) -> set[bytes]:
        """Forget the paths whose changes must be on record before another call changes these."""
        near = {above for path in paths for above in _upwards(path)}
        if trees:
            near.update(each for each in (*self._new, *self._moved) if is_under(each, paths))
        known = {each for each in near if each in self._new or each in self._moved}
        self._moved -= known
        for each in known:
            self._new.pop(each, None)
        return known

    def hear(self, kind: str, path: bytes, to: bytes) -> None:
        if is_cache(path) and (not to or is_cache(to)):
            return
        if kind == "create":
            if path not in self._new:
                self._new[path] = True
                self._append(Record(path, time.time_ns()))
        elif kind == "move":
            self._move(path, to)
        else:
            self._save(path, link=kind == "remove")

    def _move(self, path: bytes, to: bytes) -> None:
        """A folder or a large file that was there before is not copied, but moved back."""
        if not is_cache(to):
            self._save(to, link=True)
        if not (status := look(path)):
            return
        is_folder = stat.S_ISDIR(status.st_mode)
        worth_it = not self._new.get(path) if is_folder else status.st_size > LARGE
        if worth_it and (is_folder or path not in self._new) and _can_move(path, to, status):
            self._append(Record(path, time.time_ns(), to=to))
            self._moved |= {path, to}
            self._new = {
                moved(each, path, to): new
                for each, new in self._new.items()
                if not is_under(each, [to]) and not is_under(to, [each])
            }
            return
        for each in (path, *(_walk(path) if is_folder else ())):
            if each not in self._new and not is_cache(each):
                self._save(each)
            self.hear("create", moved(each, path, to), b"")

    def _save(self, path: bytes, *, link: bool = False) -> None:
        record = Record(path, time.time_ns())

        def put(content: bytes) -> bytes:
            record.content = content
            return digest_of(content)

        if status := look(path):
            record.entry = read_entry(path, status, put, partial(self._large_files.put, link=link))
            record.identity = identity(status)
        self._append(record)
        self._new.setdefault(path, status is None)

    def _append(self, record: Record) -> None:
        data = msgpack.encode(record)
        data = len(data).to_bytes(4) + data
        written = 0
        try:
            while written < len(data):
                written += os.pwrite(self._log.fileno(), data[written:], self._size + written)
        except OSError:
            os.ftruncate(self._log.fileno(), self._size)
            raise
        self._size += written


def read(folder: Path, offset: int) -> Iterator[tuple[Record, int]]:
    """Each record with the offset of the next. One that is cut short was never acted on."""
    with (folder / "log").open("rb") as log:
        log.seek(offset)
        while len(head := log.read(4)) == 4:
            if len(data := log.read(size := int.from_bytes(head))) < size:
                return
            yield _decode(data), log.tell()


def _upwards(path: bytes) -> Iterator[bytes]:
    while path:
        yield path
        path = path[: path.rfind(b"/")]


def _size(path: bytes) -> int:
    return status.st_size if (status := look(path)) else 0


def _can_move(path: bytes, to: bytes, status: os.stat_result) -> bool:
    """The command has yet to try, and a move that fails must not be on record."""
    folders = [os.path.dirname(path), os.path.dirname(to)]
    folders += [path] * (stat.S_ISDIR(status.st_mode) and folders[0] != folders[1])
    writable = all(os.access(folder, os.W_OK) for folder in folders)
    return writable and os.stat(folders[1]).st_dev == status.st_dev


def _walk(folder: bytes) -> Iterator[bytes]:
    for parent, folders, files in os.walk(folder):
        yield from (parent + b"/" + name for name in (*folders, *files))


class Replay:
    """Reads on from where the step was last read. `unattended` says why time passed unwatched."""

    def __init__(self, contents: Contents, scanner: Scanner, step: Step, unattended: str) -> None:
        self._contents, self._scanner = contents, scanner
        self._step, self._unattended = step, unattended
        self._open: dict[bytes, tuple[Entry | None, int]] = {
            each.path: (each.before, 0) for each in step.targets if each.role == "open"
        }
        """What each path held when it was last heard of, and when that was, or 0 if long ago."""

    def changes(self, folder: Path, goes_on: bool, gone: bytes) -> Iterator[Change]:
        """Another call has just made what is at `gone`."""
        step = self._step
        for file in LargeFiles(folder).files():
            self._contents.adopt(file)
        for record, offset in read(folder, step.offset):
            step.offset = offset
            if step.moved:
                record.path, record.to = (moved(it, *step.moved) for it in (record.path, record.to))
            yield from self._move(record) if record.to else self._state(record)
        step.targets = [each for each in step.targets if each.role != "open"]
        for path in list(self._open):
            change = Change(path, self._open[path][0], None) if path == gone else self._last(path)
            yield change
            step.targets += [Target(path, "open", change.after)] * goes_on

    def _state(self, record: Record) -> Iterator[Change]:
        if record.content is not None:
            self._contents.put(record.content)
        if record.entry and record.entry.kind == "file":
            self._contents.note(record.identity, record.entry.digest)
        if record.path in self._open:
            before, heard_at = self._open[record.path]
            yield Change(record.path, before, record.entry, "" if heard_at else self._unattended)
        self._open[record.path] = record.entry, record.heard_at

    def _move(self, record: Record) -> Iterator[Change]:
        """Making room for it comes before it. Changes to what it moves count as made after it."""
        for path in list(self._open):
            if is_under(path, [record.to]):
                yield Change(path, self._open.pop(path)[0], None)
            elif is_under(record.to, [path]):
                before, folder = self._open[path][0], Entry("folder", 0o755)
                after = before if before and before.kind == "folder" else folder
                yield Change(path, before, after)
                self._open[path] = after, record.heard_at
        yield Change(record.path, None, None, to=record.to)
        self._open = {moved(path, record.path, record.to): it for path, it in self._open.items()}

    def _last(self, path: bytes) -> Change:
        before, heard_at = self._open[path]
        try:
            status = look(path) if self._scanner.is_reached(path) else None
        except OSError:
            return Change(path, before, skipped(UNREADABLE))
        if not (status and stat.S_ISREG(status.st_mode)):
            after = self._scanner.single(path) if status else None
            return Change(path, before, after, "" if heard_at else self._unattended)
        after = Entry("file", stat.S_IMODE(status.st_mode), identity(status))
        little = status.st_size <= _SMALL and len(self._open) <= _FEW
        known = Entry("file", after.mode, self._contents.known(after.digest) or b"")
        if not heard_at and before in (after, known):
            return Change(path, before, before)
        if before or little or path.endswith(b"/index"):
            after = self._scanner.single(path) or after
        lag = status.st_mtime_ns - heard_at
        doubt = self._unattended if lag > _SOON or not heard_at else ""
        worth_a_copy = bool(before or self._unattended) or status.st_size <= _SMALL
        return Change(path, before, after, doubt, mixed=lag > _AT_ONCE and worth_a_copy)
