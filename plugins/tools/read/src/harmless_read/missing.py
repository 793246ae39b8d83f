"""The error for a path that does not exist."""

import os
from difflib import get_close_matches
from itertools import islice

from harmless_hookspecs import Session, ToolError, printable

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
