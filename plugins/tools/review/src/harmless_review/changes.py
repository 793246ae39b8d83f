"""The diff of what is under review, without the files that may not be read."""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import Record, Session, ToolError, ToolResult, counted
from harmless_process import GitError, GitReader, repository_root

from .subjects import Sides, describe_subject, find_sides

_MOST_FILES = 2000
_LONGEST_LIST = 200_000
_MOST_NAMED = 40
# To see whether a submodule is dirty, git would enter it and obey its config.
_NOT_INSIDE = "--ignore-submodules=dirty"
_PATCH = ("-p", "-M", "--relative", "--no-ext-diff", "--no-textconv", "--submodule=short")


class ReviewSettings(Record, frozen=True):
    timeout: Annotated[float, Meta(gt=0, le=600)] = 30
    max_bytes: Annotated[int, Meta(ge=1000, le=100_000)] = 100_000


async def read_changes(
    session: Session,
    base: str | None,
    commit: str | None,
    path: str | None,
    offset: int,
    room: int | None = None,
) -> ToolResult:
    """`room` is for a person, who can take more bytes than a model's result."""
    subject = describe_subject(base, commit)
    scope = session.resolve(path or ".")
    if not scope.is_relative_to(session.cwd):
        raise ToolError(f"{path} is outside the project. Give a file or a folder inside it.")
    if scope != session.cwd:
        subject += f" (only {path})"
    if not (root := repository_root(session.cwd)):
        raise ToolError(f"{session.cwd} is not in a git repository, so there is no diff to review.")
    seconds = session.harness.settings(ReviewSettings).timeout
    try:
        async with asyncio.timeout(seconds):
            git = GitReader(root, session.cwd, session.harness.child_environment())
            sides = await find_sides(git, base, commit)
            tracked, new = await _changed_files(git, sides, root, scope)
            return await _report(session, git, sides, subject, tracked, new, offset, room)
    except TimeoutError:
        raise ToolError(
            f"Git was stopped after {seconds:g} seconds. Give a path, or raise review.timeout."
        ) from None
    except GitError as error:
        raise ToolError(str(error)) from None


async def _changed_files(
    git: GitReader, sides: Sides, root: Path, scope: Path
) -> tuple[list[Path], list[Path]]:
    """Those that git tracks, and those that it does not know yet."""
    if sides.new:
        query = ["diff-tree", "-r", "--name-only", sides.old, sides.new]
    else:
        query = ["status", "--porcelain", "--untracked-files=all"]
    output, whole = await git.read(
        *query, "-z", "--no-renames", _NOT_INSIDE, "--", f":(literal){scope}", limit=_LONGEST_LIST
    )
    entries = os.fsdecode(output).split("\0")[:-1]
    if not whole or len(entries) > _MOST_FILES:
        raise ToolError(
            f"Too many files changed: the limit is {_MOST_FILES:,}. "
            "Give a path, to review one folder at a time."
        )
    if sides.new:
        return [root / name for name in entries], []
    return (
        [root / entry[3:] for entry in entries if not entry.startswith("??")],
        [root / entry[3:] for entry in entries if entry.startswith("??")],
    )


async def _report(
    session: Session,
    git: GitReader,
    sides: Sides,
    subject: str,
    tracked: list[Path],
    new: list[Path],
    offset: int,
    room: int | None,
) -> ToolResult:
    most = session.harness.settings(ReviewSettings).max_bytes
    limit = offset + (room or min(most, session.result_room))
    changed = {*tracked, *new}
    denied = {path for path in changed if not await session.files.may_read(path)}
    patch, whole = await _patch(git, sides, set(tracked) - denied, denied, limit)
    for path in new:
        if path not in denied and whole:
            patch += await _new_file(session, path, limit)
            whole = len(patch) <= limit
    shown = sorted(changed - denied) if patch else []
    count = counted(len(shown), "file")
    parts = [f"Changes in {subject}, {count}:" if patch else f"No changes to review in {subject}."]
    if denied:
        parts.append(f"Left out, because they may not be read: {_names(session, sorted(denied))}")
    if sides.message and not offset:
        parts.append(f"Commit message:\n{sides.message}\n")
    if offset >= len(patch) > 0:
        raise ToolError(f"offset {offset} is past the end: the diff has {len(patch)} bytes.")
    # Between lines, where a cut halves neither a character nor a secret.
    end = len(patch) if whole else patch.rfind(b"\n", offset, limit) + 1 or limit
    parts.append(patch[offset:end].decode(errors="replace").removesuffix("\n"))
    if not whole:
        advice = "Give" if room else f"Call again with offset={end}, or give"
        parts.append(
            f"[There is more. {advice} a path to see one file or folder.] "
            f"Changed: {_names(session, shown)}"
        )
    return ToolResult("\n".join(filter(None, parts)), details={"files": len(shown)})


async def _patch(
    git: GitReader, sides: Sides, wanted: set[Path], denied: set[Path], limit: int
) -> tuple[bytes, bool]:
    if not wanted:
        return b"", True
    # Not `git diff`, which rewrites the index and obeys the repository's settings for display.
    compare = ["diff-tree", "-r", sides.old, sides.new] if sides.new else ["diff-index", sides.old]
    # Where a file became a folder, its name covers the denied files in that folder too.
    paths = [f":(literal){p}" for p in wanted] + [f":(literal,exclude){p}" for p in denied]
    return await git.read(
        "-c", "core.bigFileThreshold=8m", *compare, *_PATCH, _NOT_INSIDE, "--", *paths, limit=limit
    )


async def _new_file(session: Session, path: Path, limit: int) -> bytes:
    name = os.fsencode(_names(session, [path]))
    head = b"diff --git a/%s b/%s\nnew file, not tracked\n" % (name, name)
    try:
        if path.is_symlink():
            return head + b"A link to %s\n" % os.fsencode(repr(os.readlink(path)))
        with await session.files.open(path) as file:
            content = file.read(limit)
    except OSError as error:
        return head + f"Not shown: {error.strerror}\n".encode()
    if b"\0" in content:
        return head + b"Binary file\n"
    if not content:
        return head
    lines = content.removesuffix(b"\n").split(b"\n")
    head += b"--- /dev/null\n+++ b/%s\n@@ -0,0 +1,%d @@\n" % (name, len(lines))
    return head + b"".join(b"+%s\n" % line for line in lines)


def _names(session: Session, paths: Sequence[Path]) -> str:
    names = [str(path.relative_to(session.cwd)) for path in paths[:_MOST_NAMED]]
    more = f" and {len(paths) - len(names)} more" if len(paths) > len(names) else ""
    return ", ".join(name if name.isprintable() else ascii(name) for name in names) + more
