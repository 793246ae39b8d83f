"""The `read_file` tool, and the hook by which a plugin reads another format."""

import os
from pathlib import Path
from typing import BinaryIO

from harmless_hookspecs import Read, Session, ToolError, ToolResult, hookspec, replace, tool

from .content import LARGEST_TRACKED, digest, line_break, require_text
from .missing import not_found
from .pages import read_page

_HEAD = 1 << 16


@hookspec
def render_file(
    session: Session, path: Path, head: bytes, offset: int, limit: int | None
) -> ToolResult | str | None:
    """Answer `read_file` for a format such as an image or a PDF, or return None to pass.

    `path` is an approved, regular file with its links resolved, and `head` is its first 64 KiB.
    Read the rest through `session.files`. Every read calls this, so pass quickly.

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
            "render_file", session=session, path=resolved, head=head, offset=offset, limit=limit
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
