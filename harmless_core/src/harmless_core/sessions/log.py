"""A session's log file: one writer, and it only grows."""

import json
import os
import threading
from contextlib import suppress
from pathlib import Path

from harmless_hookspecs import HarmlessError, SessionInUse

from ..storage import open_private, refuse_newer, try_lock, write_all
from .entries import FORMAT_VERSION, Entry, decode, encode
from .history import History

LOG_NAME = "messages.jsonl"


def read_log(folder: Path, *, unloads: bool = False) -> tuple[History, list[int]]:
    """The history that the intact records make, and the numbers of the damaged lines."""
    history, damaged, end = History(folder / LOG_NAME, unloads=unloads), [], 0
    with (folder / LOG_NAME).open("rb") as file:
        for number, line in enumerate(file, 1):
            offset, end = end, end + len(line)
            if line.isspace():
                continue
            if history.header is None:
                with suppress(ValueError, RecursionError):
                    refuse_newer(folder / LOG_NAME, json.loads(line), FORMAT_VERSION)
            try:
                entry = decode(line)
            except ValueError:
                damaged.append(number)
                continue
            history.apply(entry, offset)
    return history, damaged


class Log:
    """One that is not `stored` stays in memory, and its empty file only holds the lock."""

    def __init__(self, folder: Path, *, stored: bool = True) -> None:
        self.folder, self.stored = folder, stored
        self.path = folder / LOG_NAME
        self._writing = threading.Lock()
        self._descriptor: int | None = open_private(self.path)
        try:
            self._claim(self._descriptor)
            self.history, self.damaged = read_log(folder, unloads=stored)
        except BaseException:
            self.close()
            raise
        size = os.fstat(self._descriptor).st_size
        self._line_is_open = size > 0 and os.pread(self._descriptor, 1, size - 1) != b"\n"

    def append(self, entry: Entry) -> None:
        line = encode(entry)
        with self._writing:
            if self._descriptor is None:
                raise HarmlessError(f"Session {self.folder.name} is closed.")
            if not self.stored:
                self.history.apply(entry, 0)
                return
            try:
                write_all(self._descriptor, b"\n" + line if self._line_is_open else line)
            except OSError as error:
                self._line_is_open = True
                raise HarmlessError(
                    f"{self.path} cannot be written: {error.strerror}. What it holds is safe; "
                    "mend that and resume the session."
                ) from error
            self._line_is_open = False
            self.history.apply(entry, os.lseek(self._descriptor, 0, os.SEEK_CUR) - len(line))

    def close(self) -> None:
        with self._writing:
            if self._descriptor is not None:
                os.close(self._descriptor)
                self._descriptor = None

    def _claim(self, descriptor: int) -> None:
        owner_file = self.folder / "owner"
        if not try_lock(descriptor):
            owner = "another process"
            with suppress(OSError, ValueError):
                owner = f"process {int(owner_file.read_text())}"
            raise SessionInUse(
                f"Session {self.folder.name} is open in {owner}. Close it there first, or fork it.",
                self.folder.name,
            )
        owner_file.touch(0o600)
        owner_file.write_text(str(os.getpid()))
