"""A job's output in bounded memory: head and tail for the model, and the rest in a file."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from harmless_hookspecs import Session
from harmless_plumbing import private

from .cleaning import Cleaner
from .settings import ShellSettings

_WATCHED_LINES, _WATCHED_BYTES = 20, 4000


class Output:
    def __init__(self, session: Session) -> None:
        settings = session.harness.settings(ShellSettings)
        self.listeners: list[Callable[[str], None]] = []
        self._session = session
        self._cleaner = Cleaner(session.harness.scrub)
        self._limit = settings.output_bytes
        self._spill = _Spill(session.folder, settings.spill_bytes)
        self._head = self._tail = self._latest = b""
        self._unread = 0

    def feed(self, data: bytes) -> None:
        self._add(self._cleaner.feed(data))

    def finish(self) -> None:
        self._add(self._cleaner.finish())

    @property
    def unfinished(self) -> str:
        """The line in progress, such as a prompt."""
        return self._cleaner.unfinished().decode()

    def last_lines(self) -> str:
        """For a person to watch, whatever the model has read."""
        latest = (self._latest + self._cleaner.unfinished())[-_WATCHED_BYTES:]
        return "\n".join(latest.decode(errors="ignore").rstrip().split("\n")[-_WATCHED_LINES:])

    def whole(self) -> str:
        """All the finished lines that are kept, read or not."""
        saved, is_all = self._spill.read()
        return (saved if is_all else saved + b"\n" + self._tail).decode(errors="ignore")

    def take(self) -> str:
        text = self.peek()
        self._head, self._tail, self._unread = b"", b"", 0
        return text

    def peek(self) -> str:
        """What has come since the last `take`. An unfinished line is shown until it is finished."""
        line = self._cleaner.unfinished()
        head, tail, size = self._head + line, self._tail + line, self._unread + len(line)
        if not size or size <= (limit := min(self._limit, self._session.result_room)):
            return head.decode()
        # The end gets more room: that is where a build or a test run sums up.
        head, tail = head[: limit * 2 // 5], tail[-(limit * 3 // 5) :]
        if (end := head.rfind(b"\n")) > len(head) // 2:
            head = head[:end]
        if 0 <= (start := tail.find(b"\n")) < len(tail) // 2:
            tail = tail[start + 1 :]
        gap = f"[{size - len(head) - len(tail):,} bytes left out. {self._spill.describe()}]"
        return "\n".join((head.decode(errors="ignore"), gap, tail.decode(errors="ignore")))

    def _add(self, text: bytes) -> None:
        if not text:
            return
        self._unread += len(text)
        self._head += text[: self._limit - len(self._head)]
        self._tail = (self._tail + text)[-self._limit :]
        self._latest = (self._latest + text[-_WATCHED_BYTES:])[-_WATCHED_BYTES:]
        self._spill.add(text, hold=self._limit)
        for listener in list(self.listeners):
            try:
                listener(text.decode())
            except Exception as error:
                self.listeners.remove(listener)
                self._session.harness.log(f"A follower of a job failed, and was dropped: {error!r}")


class _Spill:
    """Short output never reaches the disk."""

    def __init__(self, folder: Path, capacity: int) -> None:
        self._folder = folder
        self._capacity = capacity
        self._size = 0
        self._waiting = bytearray()
        self._error: str | None = None if capacity else "shell.spill_bytes is 0"

    @cached_property
    def _path(self) -> Path:
        return self._folder / "shell" / f"{os.urandom(4).hex()}.log"

    def add(self, text: bytes, hold: int) -> None:
        if self._size < self._capacity and not self._error:
            self._waiting += text[: self._capacity - self._size]
            if self._size + len(text) > hold:
                self._write()
        self._size += len(text)

    def read(self) -> tuple[bytes, bool]:
        """What is saved, and whether that is everything."""
        saved = bytes(self._waiting)
        with suppress(OSError):
            saved = self._path.read_bytes() + saved
        return saved, len(saved) == self._size

    def describe(self) -> str:
        if not self._error:
            self._write()
        if self._error:
            return f"They were not saved: {self._error}."
        if self._size > self._capacity:
            return f"The first {self._capacity:,} bytes of the output are in {self._path}"
        return f"The whole output is in {self._path}"

    def _write(self) -> None:
        try:
            self._path.parent.mkdir(mode=0o700, exist_ok=True)
            with open(self._path, "ab", opener=private) as file:
                file.write(self._waiting)
        except OSError as error:
            self._error = error.strerror
        self._waiting.clear()
