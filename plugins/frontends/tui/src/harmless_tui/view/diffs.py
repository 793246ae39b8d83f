"""A unified diff, with line numbers and colour."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from rich.text import Text

from .code import Fence, language_of
from .page import Page, literal

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_STYLES = {"+": "green", "-": "red", " ": "dim"}
_GIT_HEADER = re.compile(
    r"^diff --git .*\n(?:(?:index|new file|deleted file)\b.*\n)*(?=--- )", re.M
)
_LONGEST_DELETED = 10
_MOST_HIGHLIGHTED = 2000
_NO_FILE = "/dev/null"


class _Line(NamedTuple):
    kind: str
    """Its sign, or "file", "gap" or "remark"."""
    text: str = ""
    number: int = 0
    name: str = ""
    """Its file's."""


def is_diff(text: str) -> bool:
    return re.search(r"^--- .*\n\+\+\+ ", text, re.M) is not None


class Diff:
    def __init__(self, text: str) -> None:
        self.files: list[tuple[str, str]] = []
        """Each one's old and new name, which is empty if there is no such file."""
        self._lines = list(self._parse(text))

    def count(self, sign: str) -> int:
        return sum(line.kind == sign for line in self._lines)

    def render(self, page: Page, most: int | None = None, *, named: bool = False) -> list[Text]:
        """With `most`, a glimpse. Without, every character that is added or changed."""
        alone = len(self.files) == 1 and not (all(self.files[0]) and len(set(self.files[0])) > 1)
        lines = [line for line in self._lines if named or not (alone and line.kind == "file")]
        lines = _without_long_deletions(lines, {old for old, new in self.files if not new})
        shown = lines if most is None or len(lines) <= most + 1 else lines[:most]
        digits = len(str(max((line.number for line in shown), default=0)))
        rows: list[Text] = []
        sides: dict[str, Fence] = {}
        for kind, text, number, name in shown:
            if kind in _STYLES:
                code = literal(f"{kind} {text}".expandtabs(4)[2:], _STYLES[kind])
                if page.colour and len(rows) < _MOST_HIGHLIGHTED:
                    _highlight(code, kind, name, sides)
                row = literal(f"  {number:>{digits}} ", "dim")
                rows.append(row + literal(f"{kind} ", _STYLES[kind]) + code)
            else:
                text, sides = page.glyphs.more if kind == "gap" else text, {}
                rows += [Text()] * (named and kind == "file" and bool(rows))
                rows.append(literal(f"  {text}", "bold" if kind == "file" else "dim"))
        if len(shown) < len(lines):
            rows.append(Text("  ") + page.left_out(len(lines) - len(shown)))
        return rows if most is None else list(map(page.fit, rows))

    def _parse(self, text: str) -> Iterator[_Line]:
        """The hunks' lengths tell a header from a removed line that starts with two dashes."""
        old = new = old_end = new_end = hunks = 0
        before = None
        for line in text.replace("\r\n", "\n").removesuffix("\n").split("\n"):
            sign = line[:1]
            if sign in _STYLES and (old < old_end or new < new_end):
                name = self.files[-1][1] or self.files[-1][0] if self.files else ""
                yield _Line(sign, line[1:], old if sign == "-" else new, name)
                old, new = old + (sign != "+"), new + (sign != "-")
            elif found := _HUNK.match(line):
                old, old_length, new, new_length = map(int, found.groups("1"))
                old_end, new_end = old + old_length, new + new_length
                if (hunks := hunks + 1) > 1:
                    yield _Line("gap")
            elif line.startswith("--- ") and before is None:
                before = _name(line, "a/")
            elif line.startswith("+++ ") and before is not None:
                self.files.append((before, _name(line, "b/")))
                yield _Line("file", _title(*self.files[-1]))
                before, hunks = None, 0
            else:
                yield _Line("remark", line)


def with_diff(page: Page, text: str) -> list[Text] | None:
    """What a command printed, if it ends in a diff."""
    if not (page.colour and is_diff(text)):
        return None
    head, *rest = re.split(r"(?m)^(?=diff --git |--- .*\n\+\+\+ )", text, maxsplit=1)
    diff = Diff(_GIT_HEADER.sub("", rest[0]))
    if diff.count("remark") > rest[0].count("\n") // 2:
        return None
    return [*page.verbatim(head), *diff.render(page, named=True)]


def _without_long_deletions(lines: list[_Line], deleted: set[str]) -> list[_Line]:
    """A file that goes whole would push what else changes out of sight."""
    kept: list[_Line] = []
    for goes, group in groupby(lines, lambda line: line.kind == "-" and line.name in deleted):
        run = list(group)
        is_long = goes and len(run) > _LONGEST_DELETED
        kept += [_Line("remark", f"All of its {len(run):,} lines go.")] if is_long else run
    return kept


def _highlight(code: Text, sign: str, name: str, sides: dict[str, Fence]) -> None:
    """`sides` holds what is open at this line, such as a string, in the old text and the new."""
    for side in "-+" if sign == " " else sign:
        fence = sides.get(side) or Fence("", 0, language_of(name))
        coloured, sides[side] = fence.highlight(code.plain)
    # What is removed stays all red. Green says that a line is new, and dim that it is context.
    for start, end, style in coloured.spans if sign != "-" else ():
        code.stylize({"green": "yellow", "dim": "italic"}.get(str(style), style), start, end)


def _name(header: str, side: str) -> str:
    return "" if header[4:] == _NO_FILE else header[4:].removeprefix(side)


def _title(old: str, new: str) -> str:
    if not (old and new):
        return f"{new} (new)" if new else f"{old} (deleted)"
    return new if old == new else f"{new} (was {old})"
