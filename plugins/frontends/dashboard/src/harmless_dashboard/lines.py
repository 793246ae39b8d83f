"""A list with a cursor, which lays out only what is on the screen, and text that fits it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Literal

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from harmless_hookspecs import SessionSummary, one_line

from .page import bind

Place = tuple[int, int]
"""An item, and a line of it."""
Direction = Literal[-1, 1]

END: Place = (1 << 30, 1 << 30)
_WHEEL_LINES = 3


class Item(ABC):
    selectable = True
    starts_group = False

    @abstractmethod
    def lines(self, width: int) -> Sequence[Strip]:
        """At least one."""


class Lines(Widget, can_focus=True):
    """Textual's own lists measure every row first, which takes seconds for thousands."""

    DEFAULT_CSS = "Lines { height: 1fr; padding: 0 1; }"
    ALLOW_SELECT = False
    BINDINGS = bind(
        {
            "down,j": "move(1)",
            "up,k": "move(-1)",
            "pagedown,space": "page(1)",
            "pageup": "page(-1)",
            "home,g": "edge(-1)",
            "end,G": "edge(1)",
            "right_square_bracket": "group(1)",
            "left_square_bracket": "group(-1)",
        }
    )

    class Moved(Message):
        """The cursor may be on another item."""

    def __init__(self, empty: Callable[[], str]) -> None:
        super().__init__()
        self.items: Sequence[Item] = ()
        self.cursor: Place = (0, 0)
        self._empty = empty
        self._top: Place = (0, 0)
        self._shown: list[Place] = []

    @property
    def current(self) -> Item | None:
        return self.items[self.cursor[0]] if self.items else None

    @property
    def shows_cursor(self) -> bool:
        return True

    @property
    def is_at_end(self) -> bool:
        return all(stop == self.cursor for stop in self._stops(self.cursor, 1))

    def show(self, items: Sequence[Item], cursor: Place) -> None:
        self.items = items
        self.go(cursor)

    def go(self, place: Place) -> None:
        """Put the cursor on the nearest line that can have it, and scroll to that."""
        if self.items:
            place = self._clamp(place)
            self.cursor = next(self._stops(place, 1), None) or next(self._stops(place, -1), place)
        self._frame()
        self.refresh()
        self.post_message(self.Moved())

    def reveal(self) -> None:
        """Scroll to show as much of the current item as fits."""
        index = self.cursor[0]
        end = self._last((index, len(self._lines(index)) - 1), -1)
        self._top = min(max(self._top, end), self.cursor)
        self.go(self.cursor)

    def action_move(self, steps: int) -> None:
        stops = self._stops(self.cursor, 1 if steps > 0 else -1)
        passed = list(islice((stop for stop in stops if stop != self.cursor), abs(steps)))
        self.go(passed[-1] if passed else self.cursor)

    def action_page(self, direction: Direction) -> None:
        self._top = self._last(self._top, direction)
        self.go(self._last(self.cursor, direction))

    def action_edge(self, direction: Direction) -> None:
        self.go(END if direction > 0 else (0, 0))

    def action_group(self, direction: Direction) -> None:
        here = self.cursor[0]
        beyond = range(here + direction, len(self.items) if direction > 0 else -1, direction)
        for index in beyond:
            if self.items[index].starts_group:
                self._top = (index, 0)
                self.go((index, 0))
                if self.cursor[0] != here:
                    return

    def on_resize(self) -> None:
        self.go(self.cursor)

    def on_mouse_scroll_down(self) -> None:
        self.action_move(_WHEEL_LINES)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-_WHEEL_LINES)

    def on_click(self, event: events.Click) -> None:
        if event.y < len(self._shown):
            self.go(self._shown[event.y])

    def render_line(self, y: int) -> Strip:
        width, base = self.size.width, self.rich_style
        if y >= len(self._shown):
            text = self._empty() if y == 1 and not self.items else ""
            return Strip([Segment(set_cell_size(text, width), base)])
        index, line = self._clamp(self._shown[y])
        strip = self._lines(index)[line].adjust_cell_length(width, base)
        if (index, line) == self.cursor and self.shows_cursor:
            return Strip([Segment(strip.text, base + Style(reverse=True))])
        return strip.apply_style(base)

    def _lines(self, index: int) -> Sequence[Strip]:
        return self.items[index].lines(self.size.width or self.app.size.width)

    def _clamp(self, place: Place) -> Place:
        index = max(min(place[0], len(self.items) - 1), 0)
        return index, min(place[1], len(self._lines(index)) - 1)

    def _walk(self, start: Place, direction: Direction) -> Iterator[Place]:
        if not self.items:
            return
        index, line = self._clamp(start)
        while 0 <= index < len(self.items):
            count = len(self._lines(index))
            for number in range(line % count, count if direction > 0 else -1, direction):
                yield index, number
            index, line = index + direction, min(direction, 0)

    def _stops(self, start: Place, direction: Direction) -> Iterator[Place]:
        for index, line in self._walk(start, direction):
            if self.items[index].selectable and self._lines(index)[line].text.strip():
                yield index, line

    def _last(self, start: Place, direction: Direction) -> Place:
        """The far end of a screenful that begins here."""
        return [start, *islice(self._walk(start, direction), max(self.size.height, 1))][-1]

    def _frame(self) -> None:
        above = list(islice(self._walk(self.cursor, -1), min(4, self.size.height // 2 + 1)))
        self._top = max(min([self._top, *above]), self._last(self.cursor, -1))
        self._shown = list(islice(self._walk(self._top, 1), self.size.height))
        if self._shown and len(self._shown) < self.size.height:
            self._top = self._last(self._shown[-1], -1)
            self._shown = list(islice(self._walk(self._top, 1), self.size.height))


def fit(text: str, width: int) -> str:
    """Exactly so many cells."""
    if cell_len(text) > width > 0:
        return set_cell_size(text, width - 1) + "…"
    return set_cell_size(text, max(width, 0))


def title_of(summary: SessionSummary) -> str:
    return one_line(summary.title) or "(new session)"


def project_of(summary: SessionSummary) -> str:
    if not summary.has_project:
        return "Chats"
    home = f"{Path.home()}/"
    inside = summary.cwd.startswith(home)
    return one_line(f"~/{summary.cwd.removeprefix(home)}" if inside else summary.cwd)
