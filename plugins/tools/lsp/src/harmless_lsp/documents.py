"""Files and positions: ours count characters from 1, the protocol's UTF-16 units from 0."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from harmless_hookspecs import Session, ToolError, Value, one_line, printable

_LARGEST_FILE = 2_000_000
_LONGEST_MESSAGE = 400
SEVERITIES = ("error", "warning", "information", "hint")


class Diagnostic(Value, frozen=True):
    line: int
    column: int
    severity: str
    message: str

    def __str__(self) -> str:
        return f"{self.line}:{self.column}: {self.severity}: {self.message}"


async def read_text(session: Session, path: Path) -> str:
    with await session.files.open(path) as file:
        data = file.read(_LARGEST_FILE + 1)
    if len(data) > _LARGEST_FILE:
        raise ToolError(f"{path} is over the limit of {_LARGEST_FILE:,} bytes. Search it instead.")
    return data.decode("utf-8-sig", errors="replace")


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, the protocol does not break at a form feed."""
    return re.split(r"\r\n|\r|\n", text)


def to_position(lines: list[str], line: int, column: int) -> dict[str, int]:
    if not 1 <= line <= len(lines):
        raise ToolError(f"there is no line {line}: the file has lines 1 to {len(lines)}.")
    text = lines[line - 1]
    if not 1 <= column <= len(text) + 1:
        raise ToolError(f"there is no column {column}: line {line} has 1 to {len(text) + 1}.")
    return {"line": line - 1, "character": len(text[: column - 1].encode("utf-16-le")) // 2}


def from_position(lines: list[str], position: dict[str, int]) -> tuple[int, int]:
    line, units = position["line"], position["character"]
    if not 0 <= line < len(lines):
        return line + 1, units + 1
    before = lines[line].encode("utf-16-le")[: 2 * units].decode("utf-16-le", errors="ignore")
    return line + 1, len(before) + 1


def path_of(uri: str) -> Path | None:
    parts = urlsplit(uri)
    return Path(unquote(parts.path, errors="surrogateescape")) if parts.scheme == "file" else None


def shown(session: Session, path: Path) -> str:
    inside = path.is_relative_to(session.cwd)
    return printable(str(path.relative_to(session.cwd) if inside else path))


def read_diagnostics(lines: list[str], items: list[dict[str, Any]]) -> list[Diagnostic]:
    """The gravest first, so that a limit cuts the least."""
    found = [
        Diagnostic(
            *from_position(lines, item["range"]["start"]),
            SEVERITIES[(item.get("severity") or 1) - 1],
            one_line(item["message"])[:_LONGEST_MESSAGE],
        )
        for item in items
    ]
    return sorted(found, key=lambda d: (SEVERITIES.index(d.severity), d.line, d.column))


# What picking apart a server's JSON raises when it has the wrong shape.
MALFORMED = (LookupError, TypeError, AttributeError, ValueError, RecursionError)
