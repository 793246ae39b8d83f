"""The `read_file` tool, and the hook by which a plugin reads another format."""

import io
from pathlib import Path

from harmless_hookspecs import Read, Session, ToolError, ToolResult, hookspec, replace, tool

from .listing import list_dir, not_found
from .paging import read_page
from .seen import digest, digest_of

_HEAD = 1 << 16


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
    """Read a file, with line numbers: `limit` lines from line `offset`."""
    offset = offset or 1
    if offset < 0 or (limit or 0) < 0:
        raise ToolError("offset and limit cannot be negative. The first line is offset=1.")
    resolved = session.resolve(path)
    try:
        file = await session.files.open(resolved)
    except (FileNotFoundError, NotADirectoryError):
        raise await not_found(session, path) from None
    except IsADirectoryError:
        listing = await list_dir.run(session, path or ".", offset=offset * (offset > 1))
        return ToolResult(f"{path or '.'} is a folder, with:\n{listing}")
    with file:
        head = file.read(_HEAD)
        whole = len(head) < _HEAD
        # Taken first: if the file changes during the read, it then counts as changed.
        seen = {str(resolved): digest(head) if whole else digest_of(file)}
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
            source = io.BytesIO(head) if whole else file
            rendered = await read_page(session, path, source, head, offset, limit)
    if isinstance(rendered, str):
        return ToolResult(rendered, details={"seen": seen})
    result: ToolResult = rendered
    return result if result.is_error else replace(result, details=result.details | {"seen": seen})
