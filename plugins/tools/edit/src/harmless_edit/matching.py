"""Finding lines in a file, exactly or loosely, and explaining a failure to."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from difflib import get_close_matches
from itertools import accumulate, islice

from .numbers import first_number

MOST_NAMED = 10
LOOSELY = "ignoring differences in whitespace, quotes and dashes"

_LONGEST_SHOWN = 30
_WIDEST_SHOWN = 300
_MOST_COMPARED = 200
_PLAIN = (
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-")
    | dict.fromkeys("\u2018\u2019\u201a\u201b", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u201f", '"')
)
_TYPOGRAPHIC = re.compile(f"[{''.join(_PLAIN)}]")


def _loose(line: str) -> str:
    return _TYPOGRAPHIC.sub(lambda found: _PLAIN[found[0]], " ".join(line.split()))


# From the strictest to the loosest. The first that matches anywhere decides.
_COMPARISONS: tuple[Callable[[str], str], ...] = (str, str.rstrip, _loose)


def occurrences(text: str, wanted: str, start: int = 0) -> Iterator[int]:
    """Overlapping ones too, since they make a match just as ambiguous."""
    while (start := text.find(wanted, start)) >= 0:
        yield start
        start += 1


def line_numbers(indexes: Sequence[int]) -> str:
    numbers = dict.fromkeys(str(index + 1) for index in indexes[:MOST_NAMED])
    more = " and more" if indexes[MOST_NAMED:] else ""
    return f"line{'s' * (len(numbers) > 1)} {', '.join(numbers)}{more}"


class LineFinder:
    def __init__(self, lines: Sequence[str], scrub: Callable[[str], str]) -> None:
        self._lines, self._scrub = lines, scrub
        self._forms: dict[object, tuple[str, list[int]]] = {}

    def find(self, wanted: Sequence[str], start: int = 0, *, exact: bool = False) -> list[int]:
        """The first few places, from `start` on, where these lines begin."""
        for key in _COMPARISONS[: 1 if exact else None]:
            if found := list(islice(self._places(key, wanted, start), MOST_NAMED + 1)):
                return found
        return []

    def find_beginning(self, wanted: str, start: int) -> list[int]:
        """The first few lines from `start` on that begin so. Whole words are preferred."""
        text, starts = self._form(_loose)
        sought = f"\n{re.escape(_loose(wanted))}"
        for pattern in (rf"{sought}(?:(?!\w)|(?<!\w))", sought):
            found = islice(re.compile(pattern).finditer(text, starts[start]), MOST_NAMED + 1)
            if places := [bisect_left(starts, each.start()) for each in found]:
                return places
        return []

    def find_ragged(self, wanted: Sequence[str]) -> list[int]:
        """Like a loose `find`, but the first and the last may be parts of lines."""
        text, starts = self._form(_loose)
        found = islice(occurrences(text, "\n".join(map(_loose, wanted)), 1), MOST_NAMED + 1)
        places = (bisect_left(starts, position) - 1 for position in found)
        return [place for place in places if place + len(wanted) <= len(self._lines)]

    def nearest(self, wanted: Sequence[str]) -> str:
        """A sentence that quotes the part of the file most like these lines."""
        advice = "Line numbers are no part of a file: if you copied them, leave them out. "
        return advice * (first_number(wanted) is not None) + self._nearest(wanted)

    def _nearest(self, wanted: Sequence[str]) -> str:
        places = defaultdict(list)
        for index, line in enumerate(self._form(_loose)[0].split("\n")[1:-1]):
            places[line].append(index)
        keys = [(k, key) for k, key in enumerate(map(_loose, wanted[:_MOST_COMPARED])) if key]
        votes: dict[int, float] = defaultdict(float)
        for k, key in keys:
            for place in places.get(key, [])[:_MOST_COMPARED]:
                votes[place - k] += len(key) / len(places[key])
        if keys and not votes:
            k, key = max(keys, key=lambda pair: len(pair[1]))
            votes = {places[similar][0] - k: 1 for similar in _similar(key, places)}
        if not votes:
            return "Nothing in it is similar. Read it again."
        first = max(max(votes, key=votes.__getitem__), 0)
        shown = self._lines[first : first + min(len(wanted), _LONGEST_SHOWN)]
        # Masked before it is clipped, or the start of a secret could show.
        quoted = (self._scrub(line) for line in shown)
        return f"The nearest text is at line {first + 1}:\n" + "\n".join(
            line[:_WIDEST_SHOWN] + " [cut]" * (len(line) > _WIDEST_SHOWN) for line in quoted
        )

    def _places(
        self, key: Callable[[str], str], wanted: Sequence[str], start: int
    ) -> Iterator[int]:
        text, starts = self._form(key)
        sought = "\n".join(["", *map(key, wanted), ""])
        return (bisect_left(starts, found) for found in occurrences(text, sought, starts[start]))

    def _form(self, key: Callable[[str], str]) -> tuple[str, list[int]]:
        """The file as one string to search, and the position of the break before each line."""
        if key not in self._forms:
            keys = list(map(key, self._lines))
            starts = list(accumulate((len(line) + 1 for line in keys), initial=0))
            self._forms[key] = "\n".join(["", *keys, ""]), starts
        return self._forms[key]


def _similar(wanted: str, lines: Collection[str]) -> list[str]:
    """The closest line, if any. difflib is slow, so shared fragments make a shortlist for it."""
    wanted = wanted[:_WIDEST_SHOWN]
    fragments = [wanted[k : k + 4] for k in range(0, len(wanted), max(len(wanted) // 12, 1))]
    hits = Counter(line for fragment in fragments for line in lines if fragment in line)
    likely = {line[:_WIDEST_SHOWN]: line for line, _ in hits.most_common(_MOST_COMPARED)}
    if close := get_close_matches(wanted, likely, 1):
        return [likely[close[0]]]
    return [line for line, count in hits.most_common(1) if count * 2 >= len(fragments)]
