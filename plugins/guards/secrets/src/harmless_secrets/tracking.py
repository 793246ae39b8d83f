"""Which files git tracks. A commit would record the stand-in of one of those."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from harmless_hookspecs import Harness, is_inside
from harmless_process import GitError, GitReader, repository_root


async def tracked_among(harness: Harness, paths: list[str], roots: Collection[str]) -> set[str]:
    """Only repositories that a command could commit to count, and no file if git fails."""
    by_repository: dict[Path, list[str]] = {}
    for path in paths:
        top = None if "/.git/" in path else repository_root(Path(path).parent)
        if top and any(is_inside(top, [root]) or is_inside(root, [top]) for root in roots):
            by_repository.setdefault(top, []).append(f":(literal){os.path.relpath(path, top)}")
    tracked = set()
    for top, names in by_repository.items():
        with suppress(GitError):
            git = GitReader(top, top, harness.child_environment())
            # One that is staged with a mask in it was added by a command that saw the stand-in.
            search = "grep", "--cached", "--no-color", "-zLF", "-e", "[masked:", "-e", "%5Bmasked"
            output, _ = await git.read(*search, "--", *names, limit=10_000_000)
            tracked |= {os.path.join(top, name) for name in os.fsdecode(output).split("\0")}
    return tracked
