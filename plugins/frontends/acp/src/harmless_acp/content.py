"""Text and diffs, in the protocol's forms."""

import re
from collections import deque
from collections.abc import Callable
from typing import Any

from acp import schema

from harmless_hookspecs import Image
from harmless_plumbing import fenced

_HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@.*")
_ABSENT = "/dev/null"
_GAP = "⋮\n"


def words(text: str) -> schema.TextContentBlock:
    return schema.TextContentBlock(text=text)


def picture(image: Image) -> schema.ImageContentBlock:
    return schema.ImageContentBlock(data=image.data, mime_type=image.media_type)


def verbatim(text: str, language: str = "") -> schema.ContentToolCallContent:
    return schema.ContentToolCallContent(content=words(fenced(text, language)))


def diffs(text: str, locate: Callable[[str], str]) -> list[Any]:
    """One for each file, or none unless that says all that the unified diff does."""
    lines, found = deque(text.removesuffix("\n").split("\n")), []
    try:
        while lines:
            found.append(_file(lines, locate))
    except (ValueError, IndexError):
        return []
    return found


def _file(lines: deque[str], locate: Callable[[str], str]) -> schema.FileEditToolCallContent:
    old, new = _name(lines.popleft(), "--- "), _name(lines.popleft(), "+++ ")
    if old and new and old != new:
        raise ValueError("The protocol's diff cannot show a move.")
    hunks = []
    while lines and (header := _HUNK.fullmatch(lines[0])):
        lines.popleft()
        hunks.append(_hunk(lines, int(header[1] or 1), int(header[2] or 1)))
    before, after = (_GAP.join(hunk[side] for hunk in hunks) for side in (0, 1))
    return schema.FileEditToolCallContent(
        path=locate(new or old), old_text=before if old else None, new_text=after
    )


def _name(line: str, mark: str) -> str:
    if not line.startswith(mark):
        raise ValueError("No file is named.")
    name = line.removeprefix(mark)
    return "" if name == _ABSENT else re.sub("^[ab]/", "", name)


def _hunk(lines: deque[str], old_count: int, new_count: int) -> tuple[str, str]:
    old: list[str] = []
    new: list[str] = []
    sides = {" ": (old, new), "-": (old,), "+": (new,)}
    while len(old) < old_count or len(new) < new_count:
        line = lines.popleft()
        if line[:1] not in sides:
            raise ValueError("The hunk is cut short.")
        unended = bool(lines) and lines[0].startswith("\\")
        if unended:
            lines.popleft()
        for side in sides[line[0]]:
            side.append(line[1:] + ("" if unended else "\n"))
    return "".join(old), "".join(new)
