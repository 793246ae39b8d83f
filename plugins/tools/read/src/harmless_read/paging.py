"""A page of a text file: numbered lines that fit the room, and the way to the rest."""

import asyncio
import codecs
import io
import os
import shlex
from bisect import bisect_right
from itertools import accumulate
from typing import BinaryIO

from harmless_hookspecs import Session, ToolError, ToolResult

from .content import UNDECODABLE, as_shown, as_utf8, line_break, require_text, utf16_codec
from .seen import LARGEST_TRACKED

DEFAULT_LINES = 2000
FURTHEST_SCAN = 200_000_000

_STRIDE = 1 << 20
# Read past a cut, so that a secret which straddles it is still recognised and masked.
_OVERLAP = 8192


async def read_page(
    session: Session, name: str, file: BinaryIO, head: bytes, offset: int, limit: int | None
) -> ToolResult:
    require_text(name, head)
    printer = "cat"
    if utf16_codec(head):
        printer = "iconv -f UTF-16 -t UTF-8"
        head = _converted(name, file, printer)
        file = io.BytesIO(head)
    newline, room = line_break(head), session.result_room
    mark = newline.encode()
    start = await _start_of_line(file, mark, offset)
    if start == 0 and head.startswith(codecs.BOM_UTF8):
        start = len(codecs.BOM_UTF8)
    file.seek(start)
    if not (data := file.read(room + _OVERLAP)):
        if offset > 1:
            raise _past_the_end(offset, offset - 1)
        return ToolResult("[The file is empty.]")

    end = _end_of_page(data, mark, room, min(limit or DEFAULT_LINES, room))
    decoded = data[: end or None].decode("utf-8", "surrogateescape")
    # Masked before it is numbered, since a secret may be known by its place in a line.
    text, remarks = session.harness.scrub(as_shown(decoded, newline)), []
    if end:
        lines = text.removesuffix("\n").split("\n")
        page, count = _numbered(lines, offset, room)
        if count < len(lines) or end < len(data):
            span = f"Lines {offset}-{offset + count - 1}{_of_total(file, mark)}"
            remarks.append(f"{span}. Continue with offset={offset + count}.")
        if page.count(UNDECODABLE) > decoded.count(UNDECODABLE):
            remarks.append(
                f"Each {UNDECODABLE} is a byte that is not UTF-8. Edits keep those bytes."
            )
    else:
        shown = len(data[:room].decode("utf-8", "ignore"))
        page = f"{offset}\t" + text.partition("\n")[0][:shown]
        whole = f"{printer} {shlex.quote(str(session.resolve(name)))}"
        remarks.append(
            f"Line {offset} is cut after about {room} bytes. For more of it, run "
            f"`{whole} | tail -c +{start + room + 1} | head -c {room // 2}`. "
            f"For later lines, continue with offset={offset + 1}."
        )
    ending = f"\n\n[{' '.join(remarks)}]" if remarks else "\n" * text.endswith("\n")
    return ToolResult(page + ending, details={"first_line": offset})


def _converted(name: str, file: BinaryIO, printer: str) -> bytes:
    if file.seek(0, os.SEEK_END) > LARGEST_TRACKED:
        raise ToolError(
            f"{name} is UTF-16 of over {LARGEST_TRACKED // 10**6} MB, which read_file does not "
            f"convert. Use grep, or `{printer}` in a shell command."
        )
    file.seek(0)
    return as_utf8(file.read(LARGEST_TRACKED)).removeprefix(codecs.BOM_UTF8)


def _numbered(lines: list[str], first: int, room: int) -> tuple[str, int]:
    """As many as fit with their numbers, and how many that is."""
    lines = [f"{number}\t{line}" for number, line in enumerate(lines, first)]
    if len((page := "\n".join(lines)).encode()) <= room:
        return page, len(lines)
    count = bisect_right([*accumulate(len(line.encode()) + 1 for line in lines)], room) or 1
    return "\n".join(lines[:count]), count


def _of_total(file: BinaryIO, mark: bytes) -> str:
    if (size := file.seek(0, os.SEEK_END)) > LARGEST_TRACKED:
        return ""
    file.seek(0)
    data = file.read(size)
    return f" of {data.count(mark) + (not data.endswith(mark))}"


def _end_of_page(data: bytes, mark: bytes, room: int, lines: int) -> int:
    """Where the last whole line that fits ends, or 0 if not even one does."""
    end = len(data) if len(data) <= room else data.rfind(mark, 0, room) + 1
    if data.count(mark, 0, end) < lines:
        return end
    return end - len(data[:end].split(mark, lines)[-1])


async def _start_of_line(file: BinaryIO, mark: bytes, number: int) -> int:
    file.seek(0)
    position, remaining, unfinished = 0, number - 1, False
    while remaining:
        chunk = file.read(_STRIDE)
        if not chunk:
            raise _past_the_end(number, number - 1 - remaining + unfinished)
        position += len(chunk)
        if (found := chunk.count(mark)) >= remaining:
            return position - len(chunk.split(mark, remaining)[-1])
        remaining, unfinished = remaining - found, not chunk.endswith(mark)
        if position >= FURTHEST_SCAN:
            raise ToolError(
                f"line {number} is not in the first {FURTHEST_SCAN // 10**6} MB, which end in line "
                f"{number - remaining}, and read_file goes no further. Use grep, or a shell "
                "command such as `tail -n 200 FILE`."
            )
        await asyncio.sleep(0)
    return position


def _past_the_end(offset: int, lines: int) -> ToolError:
    return ToolError(f"offset {offset} is past the end: the file's last line is {lines}.")
