"""A notebook's cells and outputs, as the model reads them."""

import asyncio
import re
from base64 import b64decode
from pathlib import Path

from harmless_hookspecs import Image, Session, ToolError, ToolResult

from .images import prepare_image
from .loading import PAGE_CHARACTERS, clipped, load
from .notebooks import Cell, Output, parse

_LONGEST_OUTPUT = 4000
_MOST_IMAGES = 8
_MOST_OUTPUTS = 20
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_TEXT_TYPES = ("text/markdown", "text/plain")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


async def read_notebook(
    session: Session, path: Path, offset: int, limit: int | None
) -> ToolResult | None:
    data = await load(session, path, "Clear its outputs, or use a shell command such as `jq`.")
    return await asyncio.to_thread(_page, session, data, offset, limit)


def _page(session: Session, data: bytes, offset: int, limit: int | None) -> ToolResult | None:
    try:
        _, cells = parse(data)
    except ValueError:
        return None  # Read as text, a merge conflict can be seen and mended.
    if not cells:
        return ToolResult("[The notebook has no cells.]")
    if offset > len(cells):
        raise ToolError(f"offset {offset} is past the end: the last cell is offset={len(cells)}.")
    parts: list[str] = []
    images: list[Image] = []
    room = PAGE_CHARACTERS
    for index, cell in enumerate(cells[offset - 1 :][: limit or None], offset - 1):
        if parts and len(images) + sum(map(_has_image, cell.outputs)) > _MOST_IMAGES:
            break
        with_these = list(images)
        text = _cell(session, index, cell, with_these)
        if (room := room - len(text)) < 0 and parts:
            break
        parts.append(text)
        images = with_these
    if (shown := offset - 1 + len(parts)) < len(cells):
        parts.append(f"[{len(cells) - shown} more cells. Continue with offset={shown + 1}.]")
    return ToolResult("\n\n".join(parts), tuple(images))


def _cell(session: Session, index: int, cell: Cell, images: list[Image]) -> str:
    label = f"[Cell {index}, {cell.cell_type}{f', id {cell.id}' if cell.id else ''}]"
    lines = [label, "".join(cell.source)]
    for output in cell.outputs[:_MOST_OUTPUTS]:
        if _has_image(output):
            lines.append(_image(output, images))
        else:
            lines += ["[Output]", clipped(session, _text(output), _LONGEST_OUTPUT)]
    if len(cell.outputs) > _MOST_OUTPUTS:
        lines.append(f"[{len(cell.outputs) - _MOST_OUTPUTS} more outputs are left out.]")
    return clipped(session, "\n".join(lines), PAGE_CHARACTERS)


def _joined(value: object) -> str:
    return "".join(map(str, value)) if isinstance(value, list) else str(value)


def _has_image(output: Output) -> bool:
    return any(kind in output.data for kind in _IMAGE_TYPES)


def _text(output: Output) -> str:
    if output.ename:
        text = "\n".join([f"{output.ename}: {output.evalue}", *output.traceback])
    elif output.data:
        texts = (_joined(output.data[kind]) for kind in _TEXT_TYPES if kind in output.data)
        text = next(texts, f"[Not shown: {', '.join(output.data)}.]")
    else:
        text = _joined(output.text)
    return _COLOUR.sub("", text).rstrip("\n")


def _image(output: Output, images: list[Image]) -> str:
    if len(images) == _MOST_IMAGES:
        return f"[Output: an image, left out since one read shows at most {_MOST_IMAGES}.]"
    encoded = next(output.data[kind] for kind in _IMAGE_TYPES if kind in output.data)
    try:
        images.append(prepare_image(b64decode(_joined(encoded))))
    except (ValueError, ToolError):
        return "[Output: an image that is damaged or too large.]"
    return f"[Output: image {len(images)}]"
