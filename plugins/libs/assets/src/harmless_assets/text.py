"""The text of a file, however it was saved."""

import io
import os
from pathlib import Path

from harmless_hookspecs import Files, HarmlessError, Harness


class AssetError(HarmlessError):
    """A file cannot be used. The text says why, and leaves naming the file to the caller."""


async def read_text(files: Files, path: Path, limit: int) -> tuple[str, bool]:
    """Up to `limit` characters, and whether the file has more."""
    try:
        with io.TextIOWrapper(await files.open(path), "utf-8-sig", "replace") as file:
            text = file.read(limit + 1)
    except OSError as error:
        raise AssetError(f"it cannot be read: {error.strerror or error}") from None
    except HarmlessError as error:
        raise AssetError(str(error)) from None
    return _checked(text, limit)


def read_disk_text(path: str | Path, limit: int) -> tuple[str, bool]:
    """The same, straight from the disk, for where there is no session."""
    if not os.path.isfile(path):
        raise AssetError("it is not a regular file")
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return _checked(file.read(limit + 1), limit)
    except OSError as error:
        raise AssetError(f"it cannot be read: {error.strerror or error}") from None


def read_whole_text(path: str | Path, limit: int) -> str:
    """From the disk. A file of more than `limit` characters is refused."""
    text, cut = read_disk_text(path, limit)
    if cut:
        raise AssetError(f"it is over {limit:,} characters. Shorten it")
    return text


def is_trusted_text(harness: Harness, path: Path, text: str) -> bool:
    """Whether the project is trusted with this file, and `text` is what it now holds."""
    try:
        data = path.read_bytes()
    except OSError:
        return False
    same = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace").read() == text
    return same and harness.trust.covers(path, data)


def _checked(text: str, limit: int) -> tuple[str, bool]:
    if "\0" in text:
        raise AssetError("it is binary or UTF-16; save it as UTF-8 text")
    return text[:limit], len(text) > limit
