"""What counts as text, and which content of a file the model last saw."""

import codecs
import re
from hashlib import sha256
from pathlib import Path

from harmless_hookspecs import Session, ToolError, ToolResult

LARGEST_TRACKED = 10_000_000
"""Bytes. A larger file is never held in memory, so it has no digest."""

UNDECODABLE = "\ufffd"
"""What the model is shown for each byte that is not UTF-8."""

_SNIFFED = 8000


def is_binary(head: bytes) -> bool:
    return b"\0" in head[:_SNIFFED]


def require_text(name: str, head: bytes) -> None:
    """Refuse a file that cannot be handled as UTF-8, judging by its first bytes."""
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encoding = "UTF-32"
    elif head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "UTF-16"
    elif is_binary(head):
        raise ToolError(
            f"{name} holds NUL bytes, so it is binary (or UTF-16 with no byte-order mark). "
            "Use a shell command that knows its format."
        )
    else:
        return
    raise ToolError(
        f"{name} is {encoding}, which the file tools neither read nor change. "
        f"`iconv -f {encoding} -t UTF-8` prints it as UTF-8."
    )


def line_break(data: bytes) -> str:
    """The character that ends a line. A lone CR does so only in a file that has no LF."""
    return "\r" if b"\n" not in data and b"\r" in data else "\n"


def as_shown(text: str, newline: str) -> str:
    """Text that was decoded with `surrogateescape`, as the model sees it."""
    text = text.replace("\r\n" if newline == "\n" else newline, "\n")
    return text if text.isascii() else re.sub("[\udc80-\udcff]", UNDECODABLE, text)


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:24]


def last_seen(session: Session, path: Path) -> str | None:
    """The digest that the latest result in this branch gave the file, under `details["seen"]`."""
    key = str(path)
    for message in reversed(session.transcript):
        seen = message.details.get("seen") if isinstance(message, ToolResult) else None
        if isinstance(seen, dict) and key in seen:
            known: str | None = seen[key]
            return known
    return None
