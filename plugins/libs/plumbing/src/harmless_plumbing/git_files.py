"""Reading git's small files, without starting git."""

import os
from contextlib import suppress
from pathlib import Path

from .paths import real_path


def git_text(path: str | bytes | Path) -> str:
    """What a file such as HEAD says. Empty if it is no regular file, or cannot be read."""
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return os.fsdecode(file.read(4096).partition(b"\0")[0].strip())
    return ""


def git_folder(top: str | Path) -> Path:
    """A work tree's `.git`. In a linked worktree or a submodule, a file there points to it."""
    pointer = git_text(Path(top, ".git")).removeprefix("gitdir:").strip()
    return real_path(Path(top, pointer or ".git"))


def common_git_folder(top: str | Path) -> Path:
    """The one that a repository's worktrees share."""
    own = git_folder(top)
    return real_path(own / git_text(own / "commondir"))
