"""Finished lines, written so that they survive a change of the window's width.

The rows of a paragraph run into each other, so to the terminal they are one line, which it can
wrap again. It may then cut words, so those that are still on the screen are drawn anew.
"""

import os
import re
from collections import deque

from prompt_toolkit.utils import get_cwidth

from ..display import Prose

_STYLE = re.compile(r"\x1b\[[\d;]*m")
_MOST_REMEMBERED = 500
_TO_THE_EDGE = "\x1b[999C "
# The terminal may count an emoji wider than we do.
_SLACK = 4


def rewraps() -> bool:
    """Whether the terminal wraps its lines again when it is resized."""
    return "TMUX" in os.environ or not (
        "XTERM_VERSION" in os.environ or os.environ.get("TERM") == "linux"
    )


class Scrollback:
    def __init__(self) -> None:
        self._latest: deque[tuple[str, int]] = deque(maxlen=_MOST_REMEMBERED)
        """Each line or paragraph, with the width at which it was written."""

    def add(self, text: str, columns: int) -> str:
        """Returns what to write."""
        if not isinstance(text, Prose):
            self._latest += ((f"{line}\n", columns) for line in text.split("\n")[:-1])
            return text
        self._latest.append((text, columns))
        *rows, last = _rows(text, columns)
        return "".join(_filled(row, columns) for row in rows) + f"{last}\n"

    def forget(self) -> None:
        """Something else has written below them."""
        self._latest.clear()

    def take_back(self, in_sight: int, columns: int) -> tuple[int, list[str]]:
        """The rows to erase of the last so many, and what to add in their place."""
        height = erased = count = 0
        for place, (text, then) in enumerate(reversed(self._latest), 1):
            if (height := height + _height(text, then, columns)) > in_sight:
                break
            if isinstance(text, Prose) and then != columns:
                erased, count = height, place
        return erased, [self._latest.pop()[0] for _ in range(count)][::-1]


def _rows(prose: Prose, columns: int) -> list[str]:
    return prose.split("\n")[:-1] if columns == prose.columns else prose.rows(columns)


def _cells(row: str) -> str:
    return _STYLE.sub("", row).expandtabs()


def _filled(row: str, columns: int) -> str:
    """A row that reaches the edge, so that the next character wraps."""
    if (room := columns - get_cwidth(plain := _cells(row))) < 1:
        return f"{row}\n"
    return row + (" " * room if plain.isascii() else " " * (room - _SLACK) + _TO_THE_EDGE)


def _height(text: str, then: int, now: int) -> int:
    """The rows that it takes in the terminal."""
    line = _cells(text[:-1])
    if isinstance(text, Prose):
        *rows, last = map(_cells, _rows(text, then))
        line = "".join(row + " " * (then - get_cwidth(row)) for row in rows) + last
    columns, height, filled = now if rewraps() else then, 1, 0
    for cells in map(get_cwidth, line):
        if (filled := filled + cells) > columns:
            height, filled = height + 1, cells
    return height
