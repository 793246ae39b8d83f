"""Placing an update's chunks in a file."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from harmless_hookspecs import ToolError

from ..document import Document, LineSpan
from ..indentation import reindented
from ..matching import LOOSELY, LineFinder, line_numbers
from .grammar import Chunk

Lines = Sequence[tuple[str, str]]


class _Placed(Struct):
    lines: Lines
    places: list[int]
    """Where it goes, and then the other places that it might be meant for."""
    loose: bool = False

    @property
    def end(self) -> int:
        return self.places[0] + len(_old(self.lines))


def apply_chunks(
    document: Document, chunks: Sequence[Chunk], scrub: Callable[[str], str]
) -> tuple[bytes, list[str]]:
    finder, length = LineFinder(document.lines, scrub), len(document.lines)
    placed: dict[int, _Placed] = {}
    appended: list[LineSpan] = []
    remarks, position = [], 0
    for number, chunk in enumerate(chunks, 1):
        subject = f"chunk {number} of {document.name}"
        starts, sure = _past_anchors(finder, chunk.anchors, position, subject)
        if _old(chunk.lines):
            placed[number] = _place(finder, chunk, starts, length, subject, sure=sure)
            position = placed[number].end
        else:
            position = starts[0]
            appended.append((length, length, [text for _, text in chunk.lines]))
            if chunk.anchors:
                remarks.append(f"Chunk {number} has only + lines, so it went at the file's end.")
    _require_one_reading(placed, length, document.name)
    remarks += [
        f"The match at line {chunk.places[0] + 1} was loose, {LOOSELY}."
        for chunk in placed.values()
        if chunk.loose
    ]
    spans = [span for chunk in placed.values() for span in _spans(chunk, document.lines)]
    return document.with_lines(spans + appended), remarks


def _old(lines: Lines) -> list[str]:
    return [text for sign, text in lines if sign != "+"]


def _past_anchors(
    finder: LineFinder, anchors: list[str], start: int, subject: str
) -> tuple[list[int], bool]:
    """Where to search from: after the anchor, or else at it, since models often repeat it.

    Also whether the anchors tell the place, which a beginning that several lines share does not.
    """
    sure = bool(anchors)
    for anchor in anchors:
        if not (found := finder.find([anchor], start)):
            beginning = anchor.rstrip().removesuffix(" @@")
            if not (beginning.strip() and (found := finder.find_beginning(beginning, start))):
                raise ToolError(f"the @@ line of {subject} {_absence(finder, [anchor], start)}")
            sure = sure and len(found) == 1
        start = found[0] + 1
    return [start, start - 1] if anchors else [start], sure


def _place(
    finder: LineFinder, chunk: Chunk, starts: list[int], length: int, subject: str, *, sure: bool
) -> _Placed:
    # Blank context at the end may be only the gap before the patch's next part.
    trimmed = list(chunk.lines)
    while trimmed and trimmed[-1] == (" ", ""):
        trimmed.pop()
    attempts = [
        (exact, start, lines)
        for exact in (True, False)
        for start in starts
        for lines in (chunk.lines, trimmed)
        if _old(lines)
    ]
    for exact, start, lines in attempts:
        old = _old(lines)
        earliest = max(start, length - len(old)) if chunk.at_end else start
        if places := finder.find(old, earliest, exact=exact):
            return _Placed(lines, places[:1] if sure and exact else places, not exact)
    old = _old(trimmed) or _old(chunk.lines)
    if chunk.at_end and (places := finder.find(old, starts[-1])):
        raise ToolError(f"{subject} is at {line_numbers(places)}, not at the end of the file.")
    raise ToolError(f"{subject} {_absence(finder, old, starts[-1])}")


def _absence(finder: LineFinder, wanted: Sequence[str], start: int) -> str:
    if earlier := finder.find(wanted):
        return (
            f"matches at {line_numbers(earlier)}, but was sought after line {start}. "
            "Chunks go in the file's order and do not overlap."
        )
    return f"does not match the file. {finder.nearest(wanted)}"


def _require_one_reading(placed: dict[int, _Placed], length: int, name: str) -> None:
    """Refuse a chunk that would fit in a second place before the chunk after it."""
    limit = length
    for number, chunk in reversed(placed.items()):
        size = len(_old(chunk.lines))
        fitting = [place for place in chunk.places if place + size <= limit]
        if len(fitting) > 1:
            how = f", {LOOSELY}," if chunk.loose else ""
            raise ToolError(
                f"chunk {number} of {name} matches{how} at {line_numbers(fitting)}. "
                "Add context lines, or an @@ line that names what it is in."
            )
        limit = chunk.places[0]


def _spans(chunk: _Placed, file_lines: Sequence[str]) -> Iterator[LineSpan]:
    """Context is no part of any span, so it keeps its bytes."""
    position = chunk.places[0]
    given, real = _old(chunk.lines), file_lines[position : chunk.end]
    for is_context, group in groupby(chunk.lines, key=lambda line: line[0] == " "):
        lines = list(group)
        end = position + len(_old(lines))
        if not is_context:
            added = [text for sign, text in lines if sign == "+"]
            yield position, end, reindented(added, given, real) if chunk.loose else added
        position = end
