"""Messages that wait for a safe point: from this process, and from others by way of the inbox."""

import os
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from harmless_hookspecs import HarmlessError, Note, UserMessage, Value, replace, to_json

from ..storage import NewerFormat, read_stored, write_private
from .log import Log


class _Letter(Value, frozen=True):
    message: UserMessage
    wake: bool = False
    version: int = 1


def drop_off(session_folder: Path, message: UserMessage, *, wake: bool) -> None:
    name = f"{time.time_ns():020}-{os.urandom(4).hex()}"
    letter = _Letter(replace(message, id=name), wake)
    write_private(session_folder / "inbox" / f"{name}.json", to_json(letter).encode())


def peek(session_folder: Path) -> list[UserMessage]:
    """What is in the inbox, which its session may be emptying meanwhile."""
    found = []
    for file in sorted((session_folder / "inbox").glob("*.json")):
        with suppress(FileNotFoundError, ValueError, NewerFormat):
            found.append(read_stored(file, _Letter).message)
    return found


class Mailbox:
    def __init__(
        self, log: Log, record: Callable[[UserMessage | Note], None], warn: Callable[[str], None]
    ) -> None:
        self.wants_reply = False
        """Something has come since the last request that the model must see."""
        self._log = log
        self._inbox = log.folder / "inbox"
        self._record = record
        self._warn = warn
        self._is_stuck = False
        self._newer: set[Path] = set()
        self._waiting: deque[tuple[UserMessage | Note, Path | None]] = deque()

    def put(self, message: UserMessage | Note, *, wake: bool, file: Path | None = None) -> None:
        self._waiting.append((message, file))
        self.wants_reply |= wake

    def collect(self) -> None:
        """Queue what is new in the inbox."""
        if not self._inbox.is_dir():
            return
        queued = {file for _, file in self._waiting}
        for file in sorted(set(self._inbox.glob("*.json")) - queued - self._newer):
            try:
                letter = read_stored(file, _Letter)
            except NewerFormat as error:
                self._newer.add(file)
                self._warn(str(error))
                continue
            except ValueError as error:
                aside = file.rename(file.with_suffix(".damaged"))
                self._warn(f"A damaged message was set aside as {aside}: {error}")
                continue
            if letter.message.id in self._log.history.received:
                file.unlink()
            else:
                self.put(letter.message, wake=letter.wake, file=file)

    def deliver(self) -> None:
        """A file goes only once its message is in the log, so a kill loses nothing."""
        while self._waiting:
            message, file = self._waiting.popleft()
            try:
                self._record(message)
            except HarmlessError:
                self._waiting.appendleft((message, file))
                raise
            if file:
                file.unlink(missing_ok=True)

    def try_to_deliver(self) -> None:
        """Where no turn can fail for it. What the log cannot take goes on waiting."""
        was_stuck, self._is_stuck = self._is_stuck, False
        try:
            self.deliver()
        except HarmlessError as error:
            self._is_stuck = True
            if not was_stuck:  # An idle session tries every second.
                self._warn(f"A message was not delivered. {error}")

    def take_steering(self) -> tuple[str, ...]:
        """Hand back what the user typed that has not been delivered."""
        typed = [
            message
            for message, file in self._waiting
            if isinstance(message, UserMessage) and message.source == "user" and not file
        ]
        for message in typed:
            self.withdraw(message)
        return tuple(message.text for message in typed)

    def withdraw(self, message: UserMessage) -> None:
        rest = deque(item for item in self._waiting if item[0] is not message)
        if self._waiting and not rest:
            self.wants_reply = False
        self._waiting = rest
