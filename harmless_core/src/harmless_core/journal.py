"""The log of what plugins print and how they fail, and crash reports."""

import io
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TextIO

from . import __version__
from .masking import Secrets
from .storage import open_private, timestamp, write_all, write_private

current_plugin: ContextVar[str] = ContextVar("current_plugin", default="harmless")

_ROTATE_AT = 5_000_000
_TURN_LOOP = f"{__package__}.turn.loop"


@contextmanager
def acting_as(plugin: str) -> Iterator[None]:
    token = current_plugin.set(plugin)
    try:
        yield
    finally:
        current_plugin.reset(token)


def format_error(error: BaseException) -> str:
    return "".join(traceback.format_exception(error))


class Journal:
    def __init__(self, data_dir: Path) -> None:
        self.path = data_dir / "logs" / "harmless.log"
        self.secrets = Secrets()
        self.homes: dict[str, str] = {}
        """The plugin that each module, and each module below it, belongs to."""

    def owner(self, module: str) -> str | None:
        while module and module not in self.homes:
            module = module.rpartition(".")[0]
        return self.homes.get(module)

    def culprit(self, error: BaseException, caller: str | None = None) -> str | None:
        """The plugin whose code was running last. Whoever starts a turn is not to blame for it."""
        for frame, _ in traceback.walk_tb(error.__traceback__):
            module = frame.f_globals.get("__name__", "")
            caller = None if module == _TURN_LOOP else self.owner(module) or caller
        return caller

    def add_masker(self, masker: Callable[[str], str]) -> None:
        plugin = current_plugin.get()

        def guarded(text: str) -> str:
            """What could not be masked is withheld, and so is the error, which may quote it."""
            try:
                return "" + masker(text)
            except Exception as error:
                failure = (
                    f"{self.culprit(error, plugin)!r} failed in a masker: {type(error).__name__}"
                )
                self._append("".join([*traceback.format_tb(error.__traceback__), failure]), plugin)
                return f"[Withheld. Plugin {failure} (see {self.path})]"

        self.secrets.maskers.setdefault(masker, guarded)

    def write(self, text: str, plugin: str | None = None) -> None:
        self._append(self.secrets.scrub_widely(text), plugin or current_plugin.get())

    def _append(self, text: str, plugin: str) -> None:
        line = f"{timestamp()} [{plugin}] {text}\n"
        # A log that cannot be written must not stop the work that it describes.
        with suppress(OSError):
            descriptor = self._open()
            try:
                write_all(descriptor, line.encode(errors="backslashreplace"))
            finally:
                os.close(descriptor)

    def crash_report(self, error: BaseException) -> str:
        """Write a report and return the words that tell the user of it."""
        summary = self.secrets.scrub_widely(f"{type(error).__name__}: {error}")
        report = self.secrets.scrub_widely(
            f"harmless {__version__}, Python {sys.version} on {sys.platform}\n\n"
            + format_error(error)
        )
        path = self.path.with_name(f"crash-{timestamp().replace(':', '')}-{os.getpid()}.log")
        try:
            write_private(path, report.encode(errors="backslashreplace"))
        except OSError as failure:
            return f"Unexpected {summary}\nThe crash log could not be written: {failure}"
        where = f" in plugin {plugin!r}" if (plugin := self.culprit(error)) else ""
        return f"Unexpected {summary}\nThis is a bug{where}. The crash log is {path}"

    @contextmanager
    def catching_prints(self) -> Iterator[None]:
        stream = _LogStream(self)
        try:
            with redirect_stdout(stream), redirect_stderr(stream):
                yield
        finally:
            stream.flush()

    @contextmanager
    def guarding(self, stdout: TextIO) -> Iterator[TextIO]:
        """Yield the only way to `stdout`: what subprocesses write there goes to the log."""
        stdout.flush()
        number, log = stdout.fileno(), self._open()
        private = open(os.dup(number), "w", encoding=stdout.encoding, errors="backslashreplace")  # noqa: SIM115
        os.dup2(log, number)
        os.close(log)
        try:
            yield private
        finally:
            os.dup2(private.fileno(), number)
            with suppress(BrokenPipeError):
                private.close()

    def _open(self) -> int:
        with suppress(FileNotFoundError):
            if self.path.stat().st_size > _ROTATE_AT:
                self.path.replace(self.path.with_suffix(".log.1"))
        return open_private(self.path)


class _LogStream(io.StringIO):
    def __init__(self, journal: Journal) -> None:
        super().__init__()
        self._journal = journal
        self._unfinished = ""

    def write(self, text: str) -> int:
        lines, newline, self._unfinished = (self._unfinished + text).rpartition("\n")
        if newline:
            self._journal.write(lines)
        return len(text)

    def flush(self) -> None:
        if self._unfinished:
            self.write("\n")
