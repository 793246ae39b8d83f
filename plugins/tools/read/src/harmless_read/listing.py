"""What is in a folder: its listing, and the nearest names to a file that is missing."""

import asyncio
import os
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import Read, Session, ToolError, printable, tool

MOST_LISTED = 1000
_MOST_SCANNED = 50_000
_MOST_COMPARED = 3000


async def not_found(session: Session, name: str) -> ToolError:
    """Name the closest paths, which differ in the first part that is missing."""
    path = session.resolve(name)
    folder = next(parent for parent in path.parents if os.path.isdir(parent))
    wrong, *rest = path.relative_to(folder).parts
    try:
        with os.scandir(folder) as entries:
            names = sorted(entry.name for entry in islice(entries, _MOST_COMPARED))
    except OSError:
        names = []
    close = get_close_matches(wrong.casefold(), {entry.casefold() for entry in names}, 3)
    suggestions = []
    for entry in (entry for folded in close for entry in names if entry.casefold() == folded):
        whole = folder.joinpath(entry, *rest)
        found = whole if os.path.exists(whole) else folder / entry
        if await session.files.may_read(found):
            inside = found.is_relative_to(session.cwd)
            suggestions.append(printable(str(found.relative_to(session.cwd) if inside else found)))
    hint = f"Close names: {', '.join(suggestions)}" if suggestions else f"It would be {path}"
    return ToolError(f"{name} does not exist. {hint}")


@tool(effects=lambda path: [Read(path)])
async def list_dir(
    session: Session, path: str = ".", offset: Annotated[int, Meta(ge=0)] = 0
) -> str:
    """List a folder. Subfolders end in /."""
    folder = session.resolve(path)
    try:
        names = await asyncio.to_thread(_sorted_names, folder)
    except (FileNotFoundError, NotADirectoryError):
        if os.path.exists(folder):
            raise ToolError(f"{path} is not a folder. Use read_file.") from None
        raise await not_found(session, path) from None
    if offset >= len(names) > 0:
        raise ToolError(f"offset {offset} is past the end: the folder has {len(names)} entries.")

    lines, room, examined = [], session.result_room, 0
    for entry in names[offset : offset + MOST_LISTED]:
        examined += 1
        if await session.files.may_read(folder / entry):
            shown = printable(entry.replace("\r", "\\r").replace("\n", "\\n"))
            lines.append(shown + "/" * os.path.isdir(folder / entry))
            if (room := room - len(lines[-1].encode()) - 1) < 0:
                break
    if withheld := examined - len(lines):
        lines.append(f"[{withheld} not shown, which you may not read.]")
    if more := len(names) - offset - examined:
        count = f"At least {more}" if len(names) == _MOST_SCANNED else more
        lines.append(f"[{count} more. Continue with offset={offset + examined}, or use glob.]")
    return "\n".join(lines) or "[The folder is empty.]"


def _sorted_names(folder: Path) -> list[str]:
    with os.scandir(folder) as entries:
        names = [entry.name for entry in islice(entries, _MOST_SCANNED)]
    return sorted(names, key=lambda name: (name.casefold(), name))
