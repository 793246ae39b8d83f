"""Following links and opening files."""

import os
from contextlib import suppress
from pathlib import Path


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
