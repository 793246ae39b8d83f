"""The scrollback: what it shows, its width, colours and glyphs, and the space between blocks."""

import io
from collections.abc import Callable, Iterable
from itertools import groupby

from attrs import define, frozen
from rich.cells import cell_len
from rich.color import ColorSystem
from rich.console import Console
from rich.text import Text

from harmless_hookspecs import counted, one_line, printable

from ..display import Prose

# It only measures and resolves styles. Nothing is printed through it.
_CONSOLE = Console(file=io.StringIO(), color_system="standard")

_WIDEST_PLAIN_PROSE = 120
_NARROWEST_TEXT = 8


@define
class Options:
    reasoning: bool = False
    """The model's reasoning, in full."""
    verbose: bool = False
    """Each call's arguments and result."""
    trace: bool = False
    """The calls of child sessions."""


@frozen
class Glyphs:
    prompt: str = "›"  # noqa: RUF001
    bullet: str = "•"
    inner_bullet: str = "◦"
    running: str = "◦"
    failed: str = "✗"
    bar: str = "│"
    rule: str = "─"
    more: str = "…"
    dot: str = " · "
    at_least: str = "≥"


ASCII = Glyphs(">", "*", "-", "o", "x", "|", "-", "...", ", ", ">=")


def literal(text: str, style: str = "") -> Text:
    """Text that is shown as it is: no escape sequence or markup in it is obeyed."""
    return Text().append(printable(text), style or None)


def styled_line(text: str, style: str = "") -> Text:
    return literal(one_line(text[:1000]), style)


def wrap(text: Text, width: int) -> list[Text]:
    if text.cell_len <= width and "\n" not in text.plain:
        return [text]
    # Less than two cells could not hold a wide character.
    return list(text.wrap(_CONSOLE, max(width, 2), overflow="fold"))


@frozen(eq=False)
class Paragraph:
    text: Text
    first: Text
    """The margin of the first row."""
    rest: Text

    def rows(self, width: int) -> list[Text]:
        rows: list[Text] = []
        for part in wrap(self.text, width - self.first.cell_len):
            rows.append(row := _Row())
            row.append_text(self.rest if len(rows) > 1 else self.first).append_text(part)
            row.paragraph = self
        return rows


class _Row(Text):
    paragraph: Paragraph


class Page:
    def __init__(
        self,
        write: Callable[[str], None],
        width: Callable[[], int],
        *,
        colour: bool,
        ascii_only: bool,
    ) -> None:
        self.glyphs = ASCII if ascii_only else Glyphs()
        self.colour = colour
        self._write, self._width = write, width
        self._block: object = None

    @property
    def width(self) -> int:
        return max(self._width(), 1)

    @property
    def prose_width(self) -> int:
        """A row that flows into the next needs a space at its end."""
        return max(self.width - 1, 1) if self.colour else min(self.width, _WIDEST_PLAIN_PROSE)

    def add(self, block: object, lines: Iterable[Text]) -> None:
        """Write finished lines. A blank line sets them off from those of another block."""
        for paragraph, rows in groupby(lines, lambda line: getattr(line, "paragraph", None)):
            if self.starts(block):
                self._block = block
                self._write("\n")
            painted = "".join(f"{self.paint(row)}\n" for row in rows)
            self._write(self._prose(painted, paragraph) if paragraph and self.colour else painted)

    def _prose(self, painted: str, paragraph: Paragraph) -> Prose:
        prose = Prose(painted)
        prose.columns = self.width
        prose.rows = lambda columns: [*map(self.paint, paragraph.rows(columns - 1))]
        return prose

    def starts(self, block: object) -> bool:
        return block != self._block

    def paint(self, line: Text) -> str:
        line = line[: len(line.plain.rstrip(" \t"))] if line.plain.endswith((" ", "\t")) else line
        if not (self.colour and line.spans):
            return line.plain
        return "".join(
            style.render(text, color_system=ColorSystem.STANDARD) if style else text
            for text, style, _ in line.render(_CONSOLE)
        )

    def fit(self, line: Text, width: int | None = None) -> Text:
        """At most one row."""
        width = self.width if width is None else max(width, 1)
        if "\t" in line.plain:
            line = line[: width * 4]
            line.expand_tabs(8)
        if line.cell_len <= width:
            return line
        more = self.glyphs.more if width > cell_len(self.glyphs.more) else ""
        line = line[: width * 4]
        line.truncate(width - cell_len(more), overflow="crop")
        return line.append(more, "dim")

    def room_beside(self, margin: Text) -> tuple[bool, int]:
        """Whether there is room for a margin, and the columns that are then left for text."""
        room = self.prose_width - margin.cell_len
        return (True, room) if room >= _NARROWEST_TEXT else (False, self.prose_width)

    def hanging(self, mark: Text, text: Text) -> list[Text]:
        """Wrapped text whose first row has a mark, and whose others are indented to match."""
        fits, room = self.room_beside(mark)
        if not fits:
            return wrap(mark + text, room)
        blank = Text(" " * mark.cell_len)
        lines = text.split(allow_blank=True)
        paragraphs = (Paragraph(line, blank if n else mark, blank) for n, line in enumerate(lines))
        return [row for paragraph in paragraphs for row in paragraph.rows(self.prose_width)]

    def left_out(self, number: int, which: str = "more") -> Text:
        return literal(f"{self.glyphs.more} {counted(number, f'{which} line')}", "dim")

    def verbatim(self, text: str, style: str = "", most: int | None = None) -> list[Text]:
        """Lines with no margin and no breaks of ours, so that they copy as they are."""
        lines = text.rstrip("\r\n").replace("\r\n", "\n").split("\n") if text.strip() else []
        if most is None or len(lines) <= most + 1:
            return [literal(line, style) for line in lines]
        return [*(literal(line, style) for line in lines[:most]), self.left_out(len(lines) - most)]


def indented(lines: Iterable[Text], columns: int = 2) -> list[Text]:
    return [Text(" " * columns) + line for line in lines]
