"""Replacing one string with another."""

import re
from collections.abc import Callable
from itertools import islice

from harmless_hookspecs import ToolError

from .alignment import Alignment
from .document import Document, with_lf
from .indentation import reindented
from .matching import LOOSELY, MOST_NAMED, LineFinder, line_numbers, occurrences
from .numbers import doubts, without_numbers

Edited = tuple[bytes, list[str]]
"""The new content, and remarks for the model."""


def replace_text(
    document: Document, old: str, new: str, everywhere: bool, scrub: Callable[[str], str]
) -> Edited:
    if not old:
        raise ToolError("old_string is empty, but the file is not. Quote the text to replace.")
    old, new, text = with_lf(old), with_lf(new), document.text
    if old == new:
        raise ToolError("old_string and new_string are the same, line endings apart.")
    starts = list(islice(occurrences(text, old), MOST_NAMED + 1))
    if not starts and (bare := without_numbers(document.lines, old, new)):
        start, old, new = bare
        if everywhere:
            return replace_text(document, old, new, everywhere, scrub)
        data = document.spliced([(start, start + len(old), new)])
        where = line_numbers([text.count("\n", 0, start)])
        return data, [f"Replaced at {where}, without the line numbers that you copied."]
    if not starts:
        return _replace_loosely(document, old, new, scrub)
    if everywhere:
        starts = [found.start() for found in re.finditer(re.escape(old), text)]
    where = line_numbers([text.count("\n", 0, start) for start in starts[: MOST_NAMED + 1]])
    if len(starts) > 1 and not everywhere:
        raise ToolError(
            f"old_string occurs more than once in {document.name}, at {where}. "
            "Add some of the text around it, or set replace_all."
        )
    data = document.spliced((start, start + len(old), new) for start in starts)
    count = f" {len(starts)} occurrences" if len(starts) > 1 else ""
    return data, [f"Replaced{count} at {where}.", *doubts(text, new)]


def _replace_loosely(document: Document, old: str, new: str, scrub: Callable[[str], str]) -> Edited:
    """Match whole lines. Those that the edit does not change stay as the file has them."""
    finder = LineFinder(document.lines, scrub)
    before, after = _rest_of_lines(document, finder, old)
    given, wanted = (f"{before}{text}{after}".split("\n") for text in (old, new))
    for edge in (-1, 0):
        if len(given) > 1 and not given[edge]:
            del given[edge]
            if wanted and not wanted[edge]:
                del wanted[edge]
    places = finder.find(given) if old.strip() else []
    if not places:
        raise ToolError(f"old_string is not in {document.name}. {finder.nearest(given)}")
    if len(places) > 1:
        raise ToolError(
            f"old_string is not in {document.name} exactly, and {LOOSELY} it matches at "
            f"{line_numbers(places)}. Copy it exactly, with some of the text around it."
        )
    first = places[0]
    real = document.lines[first : first + len(given)]

    def indented(start: int, end: int) -> list[str]:
        # A line that was completed from the file has the file's indentation already.
        skip = int(bool(before))
        ready = wanted[start : min(skip, end)]
        return ready + reindented(wanted[max(start, skip) : end], given[skip:], real[skip:])

    data = document.with_lines(
        (first + i1, first + i2, indented(j1, j2))
        for tag, i1, i2, j1, j2 in Alignment(given, wanted).get_opcodes()
        if tag != "equal"
    )
    remark = f"The match at line {first + 1} was loose, {LOOSELY}; the file's indentation is kept."
    return data, [remark]


def _rest_of_lines(document: Document, finder: LineFinder, old: str) -> tuple[str, str]:
    """If text of several lines fits one place, what its first and last lines leave out there."""
    given = old.split("\n")
    places = finder.find_ragged(given) if given[1:] and old.strip() else []
    if len(places) != 1:
        return "", ""
    first, last = document.lines[places[0]], document.lines[places[0] + len(given) - 1]
    start, end = given[0].rstrip(), given[-1].lstrip()
    before = first.rstrip().removesuffix(start) if start and first.rstrip().endswith(start) else ""
    after = last.lstrip().removeprefix(end) if end and last.lstrip().startswith(end) else ""
    # Indentation alone is left to the match of whole lines, which translates it.
    return before if before.strip() else "", after
