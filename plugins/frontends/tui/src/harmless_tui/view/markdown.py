"""Markdown as it streams in.

Text is taken a line at a time, and a long line in pieces. Where it is cut depends on the text
alone, never on the deltas, and what is held back is bounded. A line break stays a line break.
"""

import re
from copy import copy
from typing import NamedTuple

from rich.text import Text

from .code import Fence
from .inline import break_in, inline, unclosed
from .page import Glyphs, Page, Paragraph, literal
from .table import Table, is_divider

_PIECE = 400
_LONGEST_ROW = 4000
_HELD_ROWS = 6
_RULE_WIDTH = 40
_FENCE = re.compile(r"( *)(`{3,}(?=[^`]*$)|~{3,})\s*(\S*).*")
_HEADING = re.compile(r" {0,3}(#{1,6}) +(.*?)(?: +#+)? *")
RULE = re.compile(r" *([-*_])(?: *\1){2,} *")

_QUOTE = re.compile(r" {0,3}> ?")
_ITEM = re.compile(r"( {0,5})([-*+]|\d{1,9}[.)])(?: {1,4}|$)")
_DEEPEST = 12


class Markdown:
    """No attribute but `_rows` is changed in place, so a preview can finish a shallow copy."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._rows: list[Text] = []
        self._unread = ""
        self._containers: tuple[Container, ...] = ()
        self._marked = 0
        """How many of the containers have had their first row."""
        self._held = ""
        """Text whose look depends on the next line: a table's header, or open emphasis."""
        self._open_row: Text | None = None
        """The last rows of a long line that has more to come."""
        self._fence: Fence | None = None
        self._table: Table | None = None
        self._begun = self._gap = False
        self._table_preview: tuple[Table | None, int, list[Text]] = None, 0, []

    def feed(self, text: str) -> list[Text]:
        """The rows that this text finishes."""
        if self._fence and "\n" not in text:
            self._unread += text
            return []
        unread, start = self._unread + text, 0
        while True:
            tabular = self._table or self._held or unread.startswith("|", start)
            most = len(unread) if self._fence else _LONGEST_ROW if tabular else _PIECE
            if (end := unread.find("\n", start, start + most + 1)) >= 0:
                self._take(unread[start:end].removesuffix("\r"), ended=True)
                start = end + 1
            elif len(unread) - start > most:
                end = start + break_in(unread[start : start + _PIECE])
                self._take(unread[start:end], ended=False)
                start = end
            else:
                break
        self._unread = unread[start:]
        rows, self._rows = self._rows, []
        return rows

    def finish(self) -> list[Text]:
        rows = self.feed("\n") if self._unread or self._open_row is not None else []
        self._close()
        return rows + self._rows

    def preview(self) -> list[Text]:
        """The unfinished rows, as they would be if the text ended here."""
        if self._table:
            key = self._table, self._page.width
            if self._table_preview[0] is not self._table or self._table_preview[1] != key[1]:
                self._table_preview = *key, self._finished_with("")
            return self._table_preview[2]
        if self._fence:
            _, line = continued(self._containers, self._unread[:_LONGEST_ROW].rstrip())
            return [self._fence.highlight(line)[0]]
        tail = self._unread[:_PIECE].rstrip("*` \r")
        return self._finished_with(tail + unclosed(self._held + tail) if tail else "")

    def _finished_with(self, tail: str) -> list[Text]:
        draft = copy(self)
        draft._rows, draft._unread = [], tail
        return draft.finish()

    def _take(self, line: str, *, ended: bool) -> None:
        if self._open_row is not None:
            words = line.lstrip()
            self._flow(Text(" " * (words != line)) + self._inline(words), ended=ended)
            return
        kept, rest = continued(self._containers, line)
        if self._fence:
            # Code in a list item is often not indented, and only the end of a quote ends it.
            if all(container.marker != ">" for container in self._containers[len(kept) :]):
                self._code(self._fence, rest)
                return
            self._close()
        containers, rest = opened(kept, rest)
        if not kept == containers == self._containers:
            self._close()
            self._containers, self._marked = containers, min(self._marked, len(kept))
        if ended:
            self._block(rest)
        else:
            self._close()
            self._flow(self._inline(rest), ended=False)

    def _block(self, line: str) -> None:
        held = self._held
        if self._table and "|" in line:
            rows, self._table = self._table.add(line, self._room())
            self._put(rows)
        elif held and is_divider(line, held):
            self._held, self._table = "", Table.begin(self._page, held, line)
        elif not line.strip():
            self._close()
            self._gap = self._begun
        elif found := _FENCE.fullmatch(line):
            self._close()
            if self._marked < len(self._containers):
                self._put([Text()])
            self._fence = Fence(found[2], len(found[1]), found[3].lower())
            self._emit(self._rule(found[3]))
        elif found := _HEADING.fullmatch(line):
            self._close()
            self._gap = self._begun
            title = self._inline(found[2] if self._page.colour else line)
            title.stylize("bold underline" if found[1] == "#" else "bold")
            self._flow(title)
        elif RULE.fullmatch(line) or re.fullmatch(" *={3,} *", line):
            self._close()
            self._put([self._rule()])
        else:
            self._prose(line.rstrip())

    def _prose(self, line: str) -> None:
        if unclosed(self._held) and "|" not in line and len(self._held) < _PIECE:
            line, self._held = f"{self._held} {line.lstrip()}", ""
        self._close()
        if line.startswith("    ") and not self._containers:
            self._emit(literal(line))
        elif "|" in line or unclosed(line):
            self._held = line
        else:
            self._flow(self._inline(line))

    def _code(self, fence: Fence, line: str) -> None:
        if fence.is_closed_by(line):
            self._close()
        else:
            text, self._fence = fence.highlight(line)
            self._rows.append(text)

    def _close(self) -> None:
        """End the block that is open."""
        if self._held:
            self._flow(self._inline(self._held))
        elif self._table:
            self._put(self._table.lines(self._room()))
        elif self._fence:
            self._rows.append(self._rule())
        self._held, self._table, self._fence = "", None, None

    def _flow(self, text: Text, *, ended: bool = True) -> None:
        """The rows of a paragraph are written together, unless there are many."""
        text, self._open_row = (self._open_row or Text()) + text, None
        first, rest = self._margin(self._marked), self._margin(len(self._containers))
        rows = Paragraph(text, first, rest).rows(self._page.prose_width)
        if not ended:
            held = len(text) if len(rows) <= _HELD_ROWS else len(rows[-1]) - len(rest)
            text, self._open_row = text[: len(text) - held], text[len(text) - held :]
            text.rstrip()
            rows = Paragraph(text, first, rest).rows(self._page.prose_width) if text else []
        for row in rows:
            self._emit(row)
            self._marked = len(self._containers)

    def _put(self, rows: list[Text]) -> None:
        for row in rows:
            self._emit(self._margin(self._marked) + row)
            self._marked = len(self._containers)

    def _margin(self, marked_from: int) -> Text:
        left = margin(self._containers, marked_from, self._page.glyphs)
        return left if self._page.room_beside(left)[0] else Text()

    def _emit(self, row: Text) -> None:
        if self._gap:
            self._rows.append(Text())
        self._begun, self._gap = True, False
        self._rows.append(row)

    def _room(self) -> int:
        return self._page.room_beside(margin(self._containers, 0, self._page.glyphs))[1]

    def _inline(self, source: str) -> Text:
        return inline(source.strip(), colour=self._page.colour)

    def _rule(self, label: str = "") -> Text:
        dash = self._page.glyphs.rule
        rule = literal(f"{dash * 2} {label} " * bool(label) + dash * _RULE_WIDTH, "dim")
        rule.truncate(min(self._room(), _RULE_WIDTH), overflow="crop")
        return rule


class Container(NamedTuple):
    marker: str
    """The mark of a quote, a bullet or a number."""
    offset: int = 0
    """Where the marker starts, within its parent."""
    content: int = 0
    """Where its text starts."""


def continued(containers: tuple[Container, ...], line: str) -> tuple[tuple[Container, ...], str]:
    """Those that the line goes on with, and the rest of the line."""
    for depth, container in enumerate(containers):
        if container.marker == ">":
            if not (found := _QUOTE.match(line)):
                return containers[:depth], line
            line = line[found.end() :]
        elif line.strip():
            if line.startswith("\t"):
                line = "    " + line[1:]
            indent = len(line) - len(line.lstrip(" "))
            # Models often nest by two spaces under a number, where Markdown asks for three.
            if indent < container.offset + 2:
                return containers[:depth], line
            line = line[min(indent, container.content) :]
    return containers, line


def opened(containers: tuple[Container, ...], line: str) -> tuple[tuple[Container, ...], str]:
    """With those that the line starts, and the rest of the line."""
    while len(containers) < _DEEPEST and not RULE.fullmatch(line):
        if found := _QUOTE.match(line):
            containers += (Container(">"),)
        elif found := _ITEM.match(line):
            containers += (Container(found[2], len(found[1]), found.end()),)
        else:
            break
        line = line[found.end() :]
    return containers, line


def margin(containers: tuple[Container, ...], marked_from: int, glyphs: Glyphs) -> Text:
    """What stands left of a row. An item has its marker on its first row only."""
    text, nested = Text(), False
    for depth, (marker, _, _) in enumerate(containers):
        if marker == ">":
            text += literal(f"{glyphs.bar} ", "dim")
            continue
        if not marker[0].isdigit():
            marker = glyphs.inner_bullet if nested else glyphs.bullet
        nested = True
        text += literal(f"{marker} ", "dim") if depth >= marked_from else " " * (len(marker) + 1)
    return text
