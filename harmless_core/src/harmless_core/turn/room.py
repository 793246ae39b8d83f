"""How much of the model's window a result may take, and the cut of one that takes more."""

import contextvars
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from typing import TYPE_CHECKING

from harmless_hookspecs import KNOWN_WINDOW, ToolResult

from ..storage import write_private

if TYPE_CHECKING:
    from ..sessions.session import Session

# Few enough for code, numbers and scripts other than Latin.
_BYTES_PER_TOKEN = 3
_ONE_RESULT, _ONE_REPLY = 1 / 8, 1 / 4
_LEAST, _MOST, _LONGEST = 600, 60_000, 120_000
_ASSUMED_WINDOW = 200_000

_HELD = contextvars.ContextVar[dict["Room", int]]("held_share")


class Room:
    def __init__(self, session: "Session") -> None:
        self._session = session
        self.window: int | None = None

    @property
    def size(self) -> int:
        return min(self._share(), _MOST)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep the share steady through a call, while those that overlap with it end."""
        token = _HELD.set(held := {self: self._share()})
        try:
            yield
        finally:
            _HELD.reset(token)
            held.clear()  # A task that the call started still has it, and may start a turn.

    def fitted(self, text: str) -> str:
        """A tool that keeps to `size` has room here for its remarks, and for masks."""
        longest, data = min(self._share() * 5 // 4 + _LEAST, _LONGEST), _encoded(text)
        if len(data) <= longest:
            return text
        half = longest // 2 - 150
        start, end = data[:half].decode(errors="ignore"), data[-half:].decode(errors="ignore")
        rest = "Ask for less at a time"
        if self._session.harness.has_project:
            path = self._session.folder / "results" / f"{os.urandom(4).hex()}.txt"
            with suppress(OSError):
                write_private(path, data)
                rest = f"They start in line {start.count(chr(10)) + 1} of {path}"
        return f"{start}\n[{len(text) - len(start) - len(end)} characters left out. {rest}]\n{end}"

    def _share(self) -> int:
        if share := _HELD.get({}).get(self):
            return share
        history = self._session.history
        tokens = self._session.state(KNOWN_WINDOW).get() or self.window or _ASSUMED_WINDOW
        window = tokens * _BYTES_PER_TOKEN
        left = window * _ONE_REPLY
        if history.open_calls:
            done = takewhile(lambda each: isinstance(each, ToolResult), reversed(history.messages))
            left = (left - sum(len(_encoded(each.text)) for each in done)) / len(history.open_calls)
        return max(int(min(window * _ONE_RESULT, left)), _LEAST)


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")
