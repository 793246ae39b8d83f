"""From a journal, and the files as they are now, to changes."""

import stat
from collections.abc import Iterator
from pathlib import Path

from .contents import Contents
from .files import UNREADABLE, LargeFiles, identity, look, skipped
from .journal import Record, moved, read
from .records import Change, Entry, Step, Target, is_under
from .scanning import Scanner

BACKGROUND = "it changed while a background job ran"
JOB = "it changed again long after a background job wrote it"
KILLED = "it changed after Harmless was killed"

_FEW, _SMALL = 500, 1_000_000
"""What a command creates is saved, for diffs and merges, only if there is little of it."""
_AT_ONCE, _SOON = 250_000_000, 5_000_000_000
"""Nanoseconds from a command's opening a file to the last write, within which that is its own."""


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
