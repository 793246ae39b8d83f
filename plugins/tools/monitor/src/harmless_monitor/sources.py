"""Where new text comes from."""

import asyncio
import codecs
import os
import stat
from collections import deque
from pathlib import Path
from typing import Protocol

from harmless_hookspecs import ToolError
from harmless_shell import Job

_POLL = 0.2
_PIECE = 65_536
_BACKLOG = 4_000_000
_REMEMBERED = 256


class Source(Protocol):
    name: str
    remark: str
    ending: str
    skipped: int
    """Characters that came too fast to be searched."""

    @property
    def stays(self) -> bool:
        """By all signs it has no end, as a server's output has none."""

    async def read(self) -> str | None:
        """Wait for more text. None is the end."""

    async def close(self) -> None: ...


class FileSource:
    """Follows a name, as `tail -F` does."""

    stays = False

    def __init__(self, path: Path) -> None:
        self.name, self.ending, self.skipped = str(path), "", 0
        self._path = path
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")("replace")
        self._position, self._last, self._mid_line = 0, b"", False
        try:
            self._file = self._open()
        except OSError as error:
            raise ToolError(f"{path} cannot be watched: {error.strerror}.") from None
        self.remark = "It does not exist yet. " if self._file is None else ""
        if self._file is not None:
            self._position = os.fstat(self._file).st_size
            size = min(self._position, _REMEMBERED)
            self._last = os.pread(self._file, size, self._position - size)

    async def read(self) -> str | None:
        try:
            while not (text := self._poll()):
                await asyncio.sleep(_POLL)
        except OSError as error:
            self.ending = f"The file can no longer be read: {error.strerror}."
            return None
        self._mid_line = not text.endswith("\n")
        return text

    async def close(self) -> None:
        if self._file is not None:
            os.close(self._file)
            self._file = None

    def _open(self) -> int | None:
        if os.path.realpath(self._path) != str(self._path):
            # The guards judged this path, and not what a later link leads to.
            raise OSError(0, "its path now leads through a link")
        try:
            file = os.open(self._path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
        except FileNotFoundError:
            return None
        if not stat.S_ISREG(os.fstat(file).st_mode):
            os.close(file)
            raise OSError(0, "it is not a regular file")
        return file

    def _poll(self) -> str:
        if self._file is not None:
            # Size alone would miss a file that was emptied and has grown again since.
            size = len(self._last)
            if os.pread(self._file, size, self._position - size) != self._last:
                return self._start_over()
            if data := os.pread(self._file, _PIECE, self._position):
                self._position += len(data)
                self._last = (self._last + data)[-_REMEMBERED:]
                return self._decoder.decode(data)
        if (latest := self._open()) is None:
            return ""
        if self._file is not None and os.path.sameopenfile(latest, self._file):
            os.close(latest)
            return ""
        if self._file is not None:
            os.close(self._file)
        self._file = latest
        return self._start_over()

    def _start_over(self) -> str:
        self._position, self._last = 0, b""
        self._decoder.reset()
        return "\n" if self._mid_line else ""


class JobSource:
    """Listens beside `shell_output`, which still gets everything."""

    def __init__(self, job: Job, *, owned: bool) -> None:
        self.name = job.name
        self.remark, self.ending, self.skipped = "", "", 0
        self._job, self._owned = job, owned
        self._pieces: deque[str] = deque()
        self._size = 0
        self._news = asyncio.Event()
        self._unfollow = job.follow(self._hear)
        # The line that is wanted may have come since the model last looked.
        self._hear(job.output.peek().removesuffix(job.output.unfinished))
        # A job that is waited for leaves it to the waiter to tell of its end.
        self._end = asyncio.create_task(job.wait())
        self._end.add_done_callback(lambda _: self._news.set())

    @property
    def stays(self) -> bool:
        return self._job.running and self._job.stays

    async def read(self) -> str | None:
        while not self._pieces:
            if self._end.done():
                self.ending = self._job.ending
                return None
            self._news.clear()
            await self._news.wait()
        self._size -= len(self._pieces[0])
        return self._pieces.popleft()

    async def close(self) -> None:
        self._unfollow()
        self._end.cancel()
        if self._owned:
            await self._job.stop("its monitor stopped")

    def _hear(self, text: str) -> None:
        self._pieces.append(text)
        self._size += len(text)
        while self._size > _BACKLOG:
            dropped = len(self._pieces.popleft())
            self._size -= dropped
            self.skipped += dropped
        self._news.set()
