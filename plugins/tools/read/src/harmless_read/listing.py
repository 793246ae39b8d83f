"""The `list_dir` tool."""

import asyncio
import os
from itertools import islice
from pathlib import Path

from harmless_hookspecs import Read, Session, ToolError, printable, tool

from .missing import not_found

MOST_LISTED = 1000
_MOST_SCANNED = 50_000
_MOST_CHARACTERS = 60_000


@tool(effects=lambda path: [Read(path)], upfront=True)
async def list_dir(session: Session, path: str = ".") -> str:
    """List a folder. Subfolders end in /."""
    folder = session.resolve(path)
    try:
        names = await asyncio.to_thread(_sorted_names, folder)
    except (FileNotFoundError, NotADirectoryError):
        if os.path.exists(folder):
            raise ToolError(f"{path} is not a folder. Use read_file.") from None
        raise await not_found(session, path) from None

    lines, room, examined = [], _MOST_CHARACTERS, 0
    for entry in names[:MOST_LISTED]:
        examined += 1
        if await session.files.may_read(folder / entry):
            shown = printable(entry.replace("\r", "\\r").replace("\n", "\\n"))
            lines.append(shown + "/" * os.path.isdir(folder / entry))
            if (room := room - len(lines[-1]) - 1) < 0:
                break
    if withheld := examined - len(lines):
        lines.append(f"[{withheld} not shown, which you may not read.]")
    if more := len(names) - examined:
        count = f"At least {more}" if len(names) == _MOST_SCANNED else more
        lines.append(f"[{count} more. Use glob with a pattern to narrow the list.]")
    return "\n".join(lines) or "[The folder is empty.]"


def _sorted_names(folder: Path) -> list[str]:
    with os.scandir(folder) as entries:
        names = [entry.name for entry in islice(entries, _MOST_SCANNED)]
    return sorted(names, key=lambda name: (name.casefold(), name))
