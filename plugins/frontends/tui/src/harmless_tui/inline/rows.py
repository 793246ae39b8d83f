"""Styled rows of the live region, each cut to fit."""

import textwrap
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from prompt_toolkit.formatted_text import ANSI, StyleAndTextTuples, to_formatted_text
from prompt_toolkit.utils import get_cwidth

from harmless_hookspecs import one_line

from ..display import Display

Row = StyleAndTextTuples

STYLES = {
    "dim": "dim",
    "accent": "ansicyan",
    "chosen": "ansicyan bold",
    "warning": "ansiyellow",
    "strong": "bold",
}


class Entry(NamedTuple):
    label: str
    note: str = ""


def row(display: Display, *parts: tuple[str, str]) -> Row:
    """One row of (style, text), which ends in an ellipsis where it is too long."""
    room, dots = display.width() - 1, display.spelt("…")
    made: Row = []
    for style, text in parts:
        text = display.spelt(text)
        if (needed := get_cwidth(text)) > room:
            text = text[: max(room, 0)]
            while text and get_cwidth(text + dots) > room:
                text = text[:-1]
            return [*made, (f"class:{style}", text + dots * (room >= len(dots)))]
        made.append((f"class:{style}", text))
        room -= needed
    return made


@lru_cache(maxsize=128)
def from_ansi(line: str) -> Row:
    return to_formatted_text(ANSI(line))


def window(count: int, index: int | None, height: int) -> range:
    """The places to show of a list, so that the highlighted one is among them."""
    start = max(0, min((index or 0) - height // 2, count - height))
    return range(start, min(count, start + height))


def listing(
    display: Display, entries: Sequence[Entry], chosen: int | None, *, whole: bool = False
) -> list[Row]:
    """With `whole`, a long label is wrapped: its end may say what a yes would allow."""
    labels = [one_line(entry.label) for entry in entries]
    noted = [get_cwidth(label) for label, entry in zip(labels, entries, strict=True) if entry.note]
    column = min(max(noted, default=0), display.width() // 2)
    rows = []
    for place, (label, entry) in enumerate(zip(labels, entries, strict=True)):
        style, mark = ("chosen", "\u203a ") if place == chosen else ("plain", "  ")
        wrapped = textwrap.wrap(label, max(display.width() - 3, 8), subsequent_indent="   ")
        first, *rest = wrapped if whole and wrapped else [label]
        parts = [(style, mark + first)]
        if entry.note and not rest:
            gap = " " * (max(column - get_cwidth(label), 0) + 2)
            parts.append(("dim", gap + one_line(entry.note)))
        rows += [row(display, *parts), *(row(display, (style, f"  {more}")) for more in rest)]
    return rows
