"""A Markdown table. Its first rows decide the widths of its columns."""

import re
from itertools import zip_longest

from attrs import evolve, frozen
from rich.text import Text

from .inline import inline
from .page import Page, literal, wrap

_DIVIDER_CELL = re.compile(r":?-+:?")
_ROWS_MEASURED = 30
_NARROWEST_COLUMN = 6
_GAP = 2

Row = tuple[Text, ...]


def cells(line: str) -> list[str]:
    inner = re.sub(r"^\||(?<!\\)\|$", "", line.strip())
    return [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", inner)]


def is_divider(line: str, header: str) -> bool:
    found = cells(line)
    fits = "|" in line and len(found) == len(cells(header))
    return fits and all(map(_DIVIDER_CELL.fullmatch, found))


@frozen
class Table:
    page: Page
    header: Row
    dividers: tuple[str, ...]
    rows: tuple[Row, ...] = ()
    """Those that are not written yet."""
    widths: tuple[int, ...] = ()

    @classmethod
    def begin(cls, page: Page, header: str, divider: str) -> "Table":
        names = tuple(inline(cell, colour=page.colour) for cell in cells(header))
        for name in names:
            name.stylize("bold")
        return cls(page, names, tuple(cells(divider)))

    def add(self, line: str, room: int) -> tuple[list[Text], "Table"]:
        found, last = cells(line), len(self.header) - 1
        # A surplus cell comes of a pipe in the text, and must not be lost.
        found = [*found[:last], " | ".join(found[last:]), *[""] * last][: last + 1]
        row = tuple(inline(cell, colour=self.page.colour) for cell in found)
        table = evolve(self, rows=(*self.rows, row))
        if self.widths or len(table.rows) == _ROWS_MEASURED:
            return table.lines(room), evolve(table, rows=(), widths=table._measured(room))
        return [], table

    def lines(self, room: int) -> list[Text]:
        widths = self._measured(room)
        if _span(widths) > room:
            return [line for row in self.rows or [self.header] for line in self._listed(row, room)]
        lines = []
        if not self.widths:
            rule = (" " * _GAP).join(self.page.glyphs.rule * width for width in widths)
            lines += [*self._laid_out(self.header, widths), literal(rule, "dim")]
        return lines + [line for row in self.rows for line in self._laid_out(row, widths)]

    def _measured(self, room: int) -> tuple[int, ...]:
        if self.widths:
            return self.widths
        columns = zip(self.header, *self.rows, strict=True)
        wanted = [max(2, *(cell.cell_len for cell in column)) for column in columns]
        for most in range(room, _NARROWEST_COLUMN - 1, -1):
            widths = tuple(min(width, most) for width in wanted)
            if _span(widths) <= room:
                return widths
        return tuple(wanted)

    def _laid_out(self, row: Row, widths: tuple[int, ...]) -> list[Text]:
        lines = []
        for parts in zip_longest(*map(wrap, row, widths), fillvalue=Text()):
            line = Text()
            for part, width, divider in zip(parts, widths, self.dividers, strict=True):
                spare = width - part.cell_len
                before = spare // (1 + divider.startswith(":")) if divider.endswith(":") else 0
                line.append(" " * before).append(part).append(" " * (spare - before + _GAP))
            lines.append(line)
        return lines

    def _listed(self, row: Row, room: int) -> list[Text]:
        """For a window too narrow for columns."""
        pairs = zip(self.header, row, strict=True)
        named = row if row is self.header else [name + ": " + cell for name, cell in pairs]
        rule = literal(self.page.glyphs.rule * min(room, 3), "dim")
        return [*(line for text in named for line in wrap(text, room)), rule]


def _span(widths: tuple[int, ...]) -> int:
    return sum(widths) + _GAP * (len(widths) - 1)
