"""Line numbers that were copied from a read along with the text."""

import re
from collections.abc import Sequence
from itertools import pairwise

_NUMBER = re.compile(r" *(\d{1,9})(?:\t|→|$)")


def first_number(lines: Sequence[str]) -> int | None:
    """The number of the first line, if they count up. A copy may start after that one's own."""
    found = [_NUMBER.match(line) for line in (lines[:-1] if lines[-1:] == [""] else lines)]
    skipped = len(found) > 1 and not found[0]
    numbers = [int(each[1]) for each in found[skipped:] if each]
    if not numbers or len(numbers) < len(found) - skipped or all(map(str.isdigit, lines)):
        return None
    return numbers[0] - skipped if all(b == a + 1 for a, b in pairwise(numbers)) else None


def doubts(before: str, new: str) -> list[str]:
    """A remark if new text counts its lines and the file did not, though that may be meant."""
    lines = new.split("\n")
    if len(lines) < 3 or first_number(lines) is None or re.search(r"(?m)^ *\d+\t", before):
        return []
    return ["The new lines start with numbers. If you copied those from a read, take them out."]


def without_numbers(file_lines: Sequence[str], old: str, new: str) -> tuple[int, str, str] | None:
    """Where `old` starts, and both texts less their numbers. None unless that is sure.

    The text must be at those very lines, or a row of a table could be taken for another.
    """
    if (first := first_number(old.split("\n"))) is None:
        return None
    bare = _stripped(old)
    there = file_lines[max(first - 1, 0) :][: old.count("\n") + 1]
    column = len(there[0]) - len(bare.split("\n")[0]) if there and "\n" in bare else 0
    is_table = any(re.match(r" *\d+\t", line) for line in there)
    if first < 1 or is_table or not bare or not "\n".join([*there, ""]).startswith(bare, column):
        return None
    start = sum(map(len, file_lines[: first - 1])) + first - 1 + column
    return start, bare, _stripped(new)


def _stripped(text: str) -> str:
    lines, last = [], None
    for line in text.split("\n"):
        found = _NUMBER.match(line)
        # A number alone is a blank line that lost its tab, if it goes on counting.
        if found and (not found[0][-1].isdigit() or int(found[1]) - 1 == last):
            lines.append(line[found.end() :])
            last = int(found[1])
        else:
            lines.append(line)
    return "\n".join(lines)
