"""The tables that another plugin's screen is made of."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Annotated, Literal

from msgspec import Meta
from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from harmless_hookspecs import Record, one_line, printable

from .lines import END, Item, Lines, fit

_TONES = {
    "plain": Style(),
    "good": Style(color="green"),
    "warning": Style(color="yellow"),
    "bad": Style(color="red"),
    "dim": Style(dim=True),
}
_WIDEST_COLUMN = 32


class PanelRow(Record, frozen=True):
    cells: Annotated[tuple[str, ...], Meta(min_length=1)]
    """The last takes the room that is left."""
    tone: Literal["plain", "good", "warning", "bad", "dim"] = "plain"
    session: str = ""


class Panel(Record, frozen=True):
    title: str
    rows: tuple[PanelRow, ...] = ()
    follow: bool = False
    """It is a log, whose end is kept in sight."""


class Cells(Item):
    def __init__(self, row: PanelRow, widths: Sequence[int], *, wraps: bool) -> None:
        self.row, self._widths, self._wraps = row, widths, wraps
        self._laid_out: dict[int, list[Strip]] = {}

    def lines(self, width: int) -> Sequence[Strip]:
        if width not in self._laid_out:
            style = _TONES[self.row.tone]
            self._laid_out[width] = [Strip([Segment(line, style)]) for line in self._text(width)]
        return self._laid_out[width]

    def _text(self, width: int) -> list[str]:
        *cells, last = self.row.cells
        columns = zip(cells, self._widths, strict=False)
        start = "".join(f"{fit(one_line(cell), room)}  " for cell, room in columns if room)
        line = start + one_line(last[:1000])
        if not self._wraps or (cell_len(line) <= width and "\n" not in last):
            return [fit(line, width)]
        rest = Text(printable(last).expandtabs()).wrap(Console(), max(width - 4, 2))
        return [fit(start, width), *(f"    {each.plain}" for each in rest)]


class PanelBox(Lines):
    DEFAULT_CSS = """
    PanelBox { border-top: solid ansi_bright_black; border-title-color: ansi_default; }
    PanelBox:focus {
        border-top: solid ansi_cyan; border-title-color: ansi_cyan; border-title-style: bold;
    }
    """

    def __init__(self) -> None:
        super().__init__(str)
        self._showing: object = None

    @property
    def shows_cursor(self) -> bool:
        return self.has_focus

    @property
    def row(self) -> PanelRow | None:
        return item.row if isinstance(item := self.current, Cells) else None

    def fill(self, panel: Panel, *, wraps: bool) -> None:
        if self._showing == (panel, wraps):
            return
        self._showing = panel, wraps
        self.border_title = Text(one_line(panel.title))
        columns = map(set, zip_longest(*(row.cells[:-1] for row in panel.rows), fillvalue=""))
        widths = [min(max(cell_len(one_line(c)) for c in each), _WIDEST_COLUMN) for each in columns]
        cursor = END if panel.follow and self.is_at_end else self._same_row(panel)
        self.show([Cells(row, widths, wraps=wraps) for row in panel.rows], cursor)

    def _same_row(self, panel: Panel) -> tuple[int, int]:
        """A log's rows never change. Others are known by their first cell."""
        if self.cursor == (0, 0):  # At the top, what arrives above must come into sight.
            return self.cursor
        known_by = slice(None if panel.follow else 1)
        mine, (index, line) = self.row.cells[known_by] if self.row else (), self.cursor
        same = (n for n, row in enumerate(panel.rows) if row.cells[known_by] == mine)
        return min(same, key=lambda n: abs(n - index), default=index), line


def with_statuses(panel: Panel, statuses: Mapping[str, str]) -> Panel:
    """Say, before its last cell, what each row's session is doing."""
    rows = (
        PanelRow((*r.cells[:-1], statuses.get(r.session, ""), r.cells[-1]), r.tone, r.session)
        for r in panel.rows
    )
    return Panel(panel.title, tuple(rows), panel.follow)


def share(room: int, wishes: Sequence[int]) -> list[int]:
    """What a small wish leaves goes to the larger ones, and what all leave goes to the last."""
    shares = [0] * len(wishes)
    for served, index in enumerate(sorted(range(len(wishes)), key=wishes.__getitem__)):
        shares[index] = min(wishes[index], (room - sum(shares)) // (len(wishes) - served))
    return [*shares[:-1], room - sum(shares[:-1])]
