"""The effects of a call that changes files."""

import os
from collections.abc import Iterable
from pathlib import Path

from harmless_hookspecs import Effect, Read, Session, StateKey, ToolError, Write, is_inside

Digests = dict[Path, str | None]

_LONGEST_PATH = 4096
_DEEPEST_PATH = 200

PREVIEWED = StateKey[Digests | Exception | None]("edit.previewed", object, lambda: None, "process")
"""If the current call was shown for approval: the files as they were then, or why it must fail."""


def location(session: Session, name: str) -> Path:
    """Like `session.resolve`, but a link in the last place is not followed."""
    folder, last = os.path.split(session.absolute(name))
    return session.resolve(name) if last in ("", ".", "..") else session.resolve(folder) / last


def declare(session: Session, changed: Iterable[str], removed: Iterable[str] = ()) -> list[Effect]:
    """Begin a call. It reads the files that exist, since diffs and errors show their content."""
    session.state(PREVIEWED).set(None)
    removed = list(removed)
    effects: list[Effect] = []
    for name in dict.fromkeys([*changed, *removed]):
        if not name.strip() or "\0" in name or name != name.encode(errors="replace").decode():
            raise ToolError(f"{name!r} is not a valid path.")
        if len(name) > _LONGEST_PATH or name.count("/") > _DEEPEST_PATH:
            raise ToolError(
                f"a path has at most {_LONGEST_PATH:,} characters and {_DEEPEST_PATH} folders. "
                "Use a shorter one."
            )
        if os.path.exists(session.resolve(name)):
            effects.append(Read(name))
        effects.append(Write(name))
    for path in (location(session, name) for name in removed):
        # Guards judge a link by where it leads, but removing it changes the folder that it is in.
        if os.path.islink(path) and not is_inside(path, [session.cwd]):
            effects.append(Write(str(path.parent)))
    return effects
