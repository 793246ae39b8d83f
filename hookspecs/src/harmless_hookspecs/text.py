"""Text for people, worded, laid out and cleaned the same way by every plugin."""

import re
from collections.abc import Callable, Sequence
from typing import Any

_UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey instead of showing."""
    return re.sub(_UNPRINTABLE, lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, longest: int | None = None) -> str:
    """`printable`, with each run of white space as one space, and cut with "..." to `longest`."""
    if longest is None:
        return printable(" ".join(text.split()))
    line = printable(" ".join(text.split(maxsplit=longest + 1))[: longest + 1])
    return line if len(line) <= longest else f"{line[: longest - 3]}..."


def counted(number: int, noun: str) -> str:
    """Such as "1 file" and "1,200 files"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def columns(rows: Sequence[Sequence[str]], widest: int = 48) -> str:
    """Line up rows of cells. A cell over `widest` is kept whole, and shifts only its own row."""
    widths = [min(max(map(len, column)), widest) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def each_text(value: Any, change: Callable[[str], str], *, keys: bool = False) -> Any:
    """A copy of JSON-like data, with each string changed."""
    if isinstance(value, dict):
        return {
            each_text(key, change) if keys else key: each_text(item, change, keys=keys)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [each_text(item, change, keys=keys) for item in value]
    return change(value) if isinstance(value, str) else value
