"""The `read_file` tool, and the hook by which a plugin reads another format."""

import asyncio
import codecs
import os
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from harmless_hookspecs import Read, Session, ToolError, ToolResult, hookspec, replace, tool

from .content import LARGEST_TRACKED, UNDECODABLE, as_shown, digest, line_break, require_text
from .listing import not_found

_HEAD = 1 << 16
DEFAULT_LINES = 2000
PAGE_BYTES = 60_000
FURTHEST_SCAN = 200_000_000

_STRIDE = 1 << 20
# Read past a cut, so that a secret which straddles it is still recognised and masked.
_OVERLAP = 8192


@hookspec
def render_file(
    session: Session,
    path: Path,
    head: bytes,
    offset: int,
    limit: int | None,
    magic: str,
    suffix: str,
) -> ToolResult | str | None:
    """Answer `read_file` for a format such as an image or a PDF, or return None to pass.

    `path` is an approved, regular file with its links resolved, and `head` is its first 64 KiB.
    Read the rest through `session.files`. Every read calls this, unless `when` narrows it: by
    `magic`, the first two bytes read as Latin-1, or by `suffix`, in lower case.

    The first answer stands. With none, the file is read as text. A `ToolError` fails the call;
    any other exception is reported and counts as passing.
    """


@tool(effects=lambda path: [Read(path)], upfront=True)
async def read_file(
    session: Session, path: str, offset: int | None = None, limit: int | None = None
) -> ToolResult:
    """Read a file: up to `limit` lines (default 2000) from line `offset` (1-based)."""
    offset = offset or 1
    if offset < 0 or (limit or 0) < 0:
        raise ToolError("offset and limit cannot be negative. The first line is offset=1.")
    resolved = session.resolve(path)
    try:
        file = await session.files.open(resolved)
    except (FileNotFoundError, NotADirectoryError):
        raise await not_found(session, path) from None
    except IsADirectoryError:
        raise ToolError(f"{path or '.'} is a folder. Use list_dir.") from None
    with file:
        head = file.read(_HEAD)
        # Taken first: if the file changes during the read, it then counts as changed.
        seen = {str(resolved): _digest_of(file, head)}
        rendered = await session.harness.hooks.first(
            "render_file",
            session=session,
            path=resolved,
            head=head,
            offset=offset,
            limit=limit,
            suffix=resolved.suffix.lower(),
            magic=head[:2].decode("latin-1"),
        )
        if rendered is None:
            require_text(path, head)
            rendered = await read_page(file, line_break(head), offset, limit, session.harness.scrub)
    if isinstance(rendered, str):
        return ToolResult(rendered, details={"seen": seen})
    result: ToolResult = rendered
    return result if result.is_error else replace(result, details=result.details | {"seen": seen})


def _digest_of(file: BinaryIO, head: bytes) -> str:
    if len(head) < _HEAD:
        return digest(head)
    if file.seek(0, os.SEEK_END) > LARGEST_TRACKED:
        return "too large"
    file.seek(0)
    return digest(file.read(LARGEST_TRACKED))


async def read_page(
    file: BinaryIO, newline: str, offset: int, limit: int | None, scrub: Callable[[str], str]
) -> str:
    """The lines as they are, followed by remarks in brackets."""
    mark = newline.encode()
    start = await _start_of_line(file, mark, offset)
    file.seek(start)
    data = file.read(PAGE_BYTES + _OVERLAP)
    if start == 0:
        data = data.removeprefix(codecs.BOM_UTF8)
    if not data:
        if offset > 1:
            raise _past_the_end(offset, offset - 1)
        return "[The file is empty.]"

    end = _end_of_page(data, mark, min(limit or DEFAULT_LINES, PAGE_BYTES))
    decoded = data[: end or None].decode("utf-8", "surrogateescape")
    text, remarks = as_shown(decoded, newline), []
    if not end:
        shown = len(data[:PAGE_BYTES].decode("utf-8", "ignore"))
        text = scrub(text.partition("\n")[0])[:shown]
        remarks.append(
            f"Line {offset} is cut after about {PAGE_BYTES} bytes. For the rest of it, run "
            f"`tail -c +{start + PAGE_BYTES + 1} FILE | head -c 20000`. "
            f"For later lines, continue with offset={offset + 1}."
        )
    elif end < len(data):
        following = offset + data.count(mark, 0, end)
        remarks.append(f"Lines {offset}-{following - 1}. Continue with offset={following}.")
    if text.count(UNDECODABLE) > decoded.count(UNDECODABLE) and end:
        remarks.append(f"Each {UNDECODABLE} is a byte that is not UTF-8. Edits keep those bytes.")
    if not remarks:
        return text
    return text.removesuffix("\n") + f"\n\n[{' '.join(remarks)}]"


def _end_of_page(data: bytes, mark: bytes, lines: int) -> int:
    """Where the last whole line that fits ends, or 0 if not even one does."""
    end = len(data) if len(data) <= PAGE_BYTES else data.rfind(mark, 0, PAGE_BYTES) + 1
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
