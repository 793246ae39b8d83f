"""Paths and small files, git's among them, read without starting git."""

import os
from contextlib import suppress
from pathlib import Path


def git_text(path: str | bytes | Path) -> str:
    """What a file such as HEAD says. Empty if it is no regular file, or cannot be read."""
    return _pointer(path).strip()


def _pointer(path: str | bytes | Path) -> str:
    """As for git, a space at the end is part of a path."""
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return os.fsdecode(file.read(4096).rstrip(b"\r\n").partition(b"\0")[0])
    return ""


def git_folder(top: str | Path) -> Path:
    """A work tree's `.git`. In a linked worktree or a submodule, a file there points to it."""
    pointer = _pointer(Path(top, ".git")).removeprefix("gitdir: ")
    return real_path(Path(top, pointer or ".git"))


def common_git_folder(top: str | Path) -> Path:
    """The one that a repository's worktrees share."""
    own = git_folder(top)
    return real_path(own / _pointer(own / "commondir"))


def git_branch(folder: Path) -> str:
    """The start of the commit's id if no branch is checked out, and empty with no repository."""
    top = next((each for each in (folder, *folder.parents) if os.path.exists(each / ".git")), None)
    head = git_text(git_folder(top) / "HEAD") if top else ""
    name = head.removeprefix("ref: refs/heads/")
    # A repository with a reftable keeps its HEAD there.
    return "" if name == ".invalid" else name if name != head else head[:7]


def real_path(path: str | os.PathLike[str]) -> Path:
    """Unlike `Path.resolve`, it does not raise on a loop of links."""
    return Path(os.path.realpath(path))


def private(path: str, flags: int) -> int:
    """An `opener` for a file that only its owner can read."""
    return os.open(path, flags, 0o600)


def file_stamp(path: str | Path) -> tuple[int, ...] | None:
    """A value that differs after each change to a file. None if there is none."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_ctime_ns, status.st_mtime_ns, status.st_ino, status.st_size


def text_or_empty(path: Path, limit: int = -1) -> str:
    """Up to `limit` characters. Empty if it is no regular file, or cannot be read."""
    with suppress(OSError):
        if path.is_file():
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                return file.read(limit)
    return ""
