"""What counts as text, and how the model is shown it."""

import codecs
import re

from harmless_hookspecs import ToolError

UNDECODABLE = "\ufffd"
"""What the model is shown for each byte that is not UTF-8."""

_SNIFFED = 8000
_UTF16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_UTF32 = (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)


def utf16_codec(head: bytes) -> str | None:
    """The codec that a UTF-16 byte-order mark calls for. It keeps the mark, as a character."""
    return None if head.startswith(_UTF32) else _UTF16.get(head[:2])


def as_utf8(data: bytes) -> bytes:
    """UTF-16 converted, with its mark. Anything else as it is."""
    return data.decode(codec, "replace").encode() if (codec := utf16_codec(data)) else data


def is_binary(head: bytes) -> bool:
    return b"\0" in as_utf8(head[:_SNIFFED])


def require_text(name: str, head: bytes) -> None:
    """Refuse a file that is neither UTF-16 nor fit to be handled as UTF-8, by its first bytes."""
    if head.startswith(_UTF32):
        raise ToolError(
            f"{name} is UTF-32, which the file tools neither read nor change. "
            "`iconv -f UTF-32 -t UTF-8` prints it as UTF-8."
        )
    if is_binary(head):
        raise ToolError(
            f"{name} holds NUL bytes, so it is binary (or UTF-16 with no byte-order mark). "
            "Use a shell command that knows its format."
        )


def line_break(data: bytes) -> str:
    """The character that ends a line. A lone CR does so only in a file that has no LF."""
    return "\r" if b"\n" not in data and b"\r" in data else "\n"


def as_shown(text: str, newline: str) -> str:
    """Text that was decoded with `surrogateescape`, as the model sees it."""
    text = text.replace("\r\n" if newline == "\n" else newline, "\n")
    return text if text.isascii() else re.sub("[\udc80-\udcff]", UNDECODABLE, text)
