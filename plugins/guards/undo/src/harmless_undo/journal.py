"""What a traced command is about to change, written down while it waits.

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

from .coverage import is_cache
from .files import LARGE, LargeFiles, digest_of, identity, look, read_entry
from .locks import hold
from .records import Entry, is_under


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


def moved(path: bytes, source: bytes, to: bytes) -> bytes:
    return to + path[len(source) :] if is_under(path, [source]) else path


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
