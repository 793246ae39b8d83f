"""Searching output for a model's pattern, within a time limit."""

import math
import re
import time
from collections.abc import Callable

from harmless_hookspecs import ToolError, printable

_LONGEST_PATTERN = 1000
_MOST_REPEATS = 100_000
_SEARCHED = 10_000
# Kept beyond what is searched, so that a secret which straddles the cut is still masked.
_KEPT = 2 * _SEARCHED
_SHOWN = 400
_SECONDS = 2.0
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")


class Matcher:
    """Takes text in any pieces. `regex` is used because `re` cannot be given a time limit."""

    def __init__(self, pattern: str, scrub: Callable[[str], str] = str) -> None:
        import regex  # type: ignore[import-untyped]  # noqa: PLC0415

        if len(pattern) > _LONGEST_PATTERN or _repeats(pattern) > _MOST_REPEATS:
            raise ToolError(
                f"the pattern is too large: the limits are {_LONGEST_PATTERN:,} characters and "
                f"{_MOST_REPEATS:,} counted repeats. Use a simpler one."
            )
        try:
            self._pattern = regex.compile(pattern)
        except (regex.error, RecursionError) as error:
            raise ToolError(f"the pattern is not a valid regular expression: {error}.") from None
        self._scrub = scrub
        self._unfinished = ""

    def feed(self, text: str) -> list[str]:
        """The finished lines that match. Raises `TimeoutError` if the pattern is too slow."""
        *lines, rest = (self._unfinished + text).split("\n")
        self._unfinished = rest[:_KEPT]
        found, left = [], _SECONDS
        for raw in lines:
            line = self._scrub(_COLOUR.sub("", raw[:_KEPT])).rstrip("\r")[:_SEARCHED]
            began = time.thread_time()
            if match := self._pattern.search(line, timeout=left, concurrent=True):
                found.append(printable(_excerpt(line, match.start())))
            if (left := left - (time.thread_time() - began)) <= 0:
                raise TimeoutError
        return found

    def finish(self) -> list[str]:
        return self.feed("\n") if self._unfinished else []


def _repeats(pattern: str) -> int:
    """At most how many copies compiling makes: counts on nested groups multiply."""
    groups = map(int, re.findall(r"\)\s*\{(\d+)", pattern))
    single = map(int, re.findall(r"\{(\d+)", re.sub(r"\)\s*\{", "", pattern)))
    return math.prod(max(count, 1) for count in groups) * max([1, *single])


def _excerpt(line: str, position: int) -> str:
    start = max(0, min(position - _SHOWN // 4, len(line) - _SHOWN))
    end = start + _SHOWN
    return f"{'[...]' if start else ''}{line[start:end]}{'[...]' if line[end:] else ''}"
