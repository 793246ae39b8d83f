"""Reading a patch in the Codex grammar."""

import re
from typing import Literal

from msgspec import Struct

from harmless_hookspecs import ToolError

_BEGIN, _END, _END_OF_FILE = "*** begin patch", "*** end patch", "*** end of file"
_HEADER = re.compile(r"\*\*\* (add file|update file|delete file|move to):(.*)", re.I | re.ASCII)
_HEREDOC = re.compile(r"(?:apply_patch\s*)?<<\s*(['\"]?)(\w+)\1")
_LINE_RANGES = re.compile(r"^-\d+(,\d+)? \+\d+(,\d+)? @@.*")
_HEADERS = "'*** Add File: PATH', '*** Update File: PATH' or '*** Delete File: PATH'"


class Chunk(Struct):
    anchors: list[str] = []
    lines: list[tuple[str, str]] = []
    """Each line's sign (space, - or +) and its text."""
    at_end: bool = False


class Operation(Struct):
    kind: Literal["add", "update", "delete"]
    path: str
    target: str | None = None
    added: list[str] = []
    chunks: list[Chunk] = []

    @property
    def content(self) -> str:
        """Of an added file. Lines that lack even a + at its end only separate it from the next."""
        lines = "\n".join(self.added).rstrip("\n")
        return "".join(f"{line[1:]}\n" for line in lines.split("\n")) if lines else ""


def parse(patch: str) -> list[Operation]:
    operations: list[Operation] = []
    for number, line in _body(patch):
        try:
            _take(operations, line)
        except ValueError as error:
            raise ToolError(f"line {number} of the patch, {line[:200]!r}: {error}.") from None
    if not operations:
        raise ToolError(f"the patch is empty. Start each file with {_HEADERS}.")
    for operation in operations:
        bare = operation.kind == "update" and not (operation.chunks or operation.target)
        if bare or not all(chunk.lines for chunk in operation.chunks):
            raise ToolError(
                f"the update of {operation.path} lacks lines. Follow each @@ with lines that "
                "start with a space, - or +."
            )
    return operations


def _body(patch: str) -> list[tuple[int, str]]:
    """The numbered lines between the first marker and the last."""
    text = patch.removeprefix("\ufeff").replace("\r\n", "\n")
    lines = _trimmed(list(enumerate(text.split("\n"), 1)))
    wrapper = _HEREDOC.fullmatch(lines[0][1].strip()) if lines else None
    if wrapper:
        lines = _trimmed(lines[1 : -1 if lines[-1][1].strip() == wrapper[2] else None])
    if not lines or lines[0][1].strip().lower() != _BEGIN:
        raise ToolError(
            f"the patch must start with '*** Begin Patch', and each file with {_HEADERS}."
        )
    if lines[-1][1].strip().lower() != _END:
        raise ToolError("the patch must end with '*** End Patch'. Was it cut off?")
    return lines[1:-1]


def _trimmed(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    filled = [index for index, (_, line) in enumerate(lines) if line.strip()]
    return lines[filled[0] : filled[-1] + 1] if filled else []


def _take(operations: list[Operation], line: str) -> None:
    current = operations[-1] if operations else None
    # In a chunk a leading space marks context, which may well look like a marker.
    in_chunk = current and current.chunks and not current.chunks[-1].at_end
    marker = line.rstrip() if in_chunk else line.strip()
    if header := _HEADER.fullmatch(marker):
        _take_header(operations, header[1].lower(), header[2].strip())
    elif current and current.kind == "update":
        _take_chunk_line(current.chunks, line, marker)
    elif current and current.kind == "add":
        if marker and not line.startswith("+"):
            raise ValueError("each line of an added file starts with +")
        current.added.append(line if marker else "")
    elif marker:
        raise ValueError(f"expected {_HEADERS}")


def _take_header(operations: list[Operation], kind: str, path: str) -> None:
    if not path:
        raise ValueError("the path is missing")
    if kind == "add file":
        operations.append(Operation("add", path))
    elif kind == "update file":
        operations.append(Operation("update", path))
    elif kind == "delete file":
        operations.append(Operation("delete", path))
    elif not operations or operations[-1] != Operation("update", operations[-1].path):
        raise ValueError("it belongs directly after '*** Update File: PATH'")
    else:
        operations[-1].target = path


def _take_chunk_line(chunks: list[Chunk], line: str, marker: str) -> None:
    is_open = bool(chunks) and not chunks[-1].at_end
    if line.startswith("@@") or (not is_open and marker == "@@"):
        # Several @@ lines in a row narrow the place down, as a class and then its method do.
        if not is_open or chunks[-1].lines:
            chunks.append(Chunk())
        anchor = line.lstrip()[2:].removeprefix(" ")
        if anchor.strip() not in ("", "@@") and not _LINE_RANGES.match(anchor):
            chunks[-1].anchors.append(anchor)
    elif marker.lower() == _END_OF_FILE and is_open:
        chunks[-1].at_end = True
    elif not marker and not is_open:
        return
    elif line[:1] not in " -+":
        raise ValueError(f"expected a line that starts with a space, -, + or @@, or {_HEADERS}")
    elif chunks and not is_open:
        raise ValueError("a chunk after '*** End of File' starts with @@")
    else:
        if not chunks:
            chunks.append(Chunk())
        chunks[-1].lines.append((line[:1] or " ", line[1:]))
