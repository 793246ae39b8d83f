"""The parts of a Jupyter notebook that are read, and `notebook_edit`."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

import msgspec

from harmless_edit import Document, Draft, declare, perform, preview
from harmless_hookspecs import Session, ToolError, ToolResult, Value, did_you_mean, tool

from .loading import is_notebook

Lines = str | list[str]


class Output(Value, frozen=True):
    text: Lines = ""
    data: dict[str, Any] = {}
    ename: str = ""
    evalue: str = ""
    traceback: list[str] = []


class Cell(Value, frozen=True):
    cell_type: str
    source: Lines
    id: str | None = None
    outputs: list[Output] = []


def parse(text: str | bytes) -> tuple[dict[str, Any], list[Cell]]:
    """The whole document, and its cells. Raises `ValueError`."""
    try:
        notebook = json.loads(text)
        if not (isinstance(notebook, dict) and "cells" in notebook):
            raise ValueError("it has no list of cells")
        return notebook, msgspec.convert(notebook["cells"], list[Cell])
    except (RecursionError, msgspec.ValidationError) as error:
        raise ValueError(error) from None


async def _preview(session: Session, path: str, cell: str | int, source: str) -> str:
    return await preview(session, [path], lambda draft: _replace_cell(draft, path, cell, source))


@tool(effects=lambda session, path: declare(session, [path]), preview=_preview)
async def notebook_edit(
    session: Session,
    path: str,
    cell: Annotated[str | int, "The cell's id, or its index from 0, as read_file shows them"],
    source: str,
) -> ToolResult:
    """Replace the source of one cell in an existing .ipynb file, and clear its outputs."""
    return await perform(session, lambda draft: _replace_cell(draft, path, cell, source))


async def _replace_cell(draft: Draft, name: str, cell: str | int, source: str) -> None:
    if not is_notebook(Path(name)):
        raise ToolError(f"{name} is not an .ipynb file. Use replace or write_file.")
    texts = []

    def work_out(document: Document) -> tuple[bytes, list[str]]:
        text, remark = _replaced(document, cell, source)
        texts.append(text)
        return document.data, [remark]

    await draft.edit(name, work_out)
    # Unlike an edit, a write is refused once the file has changed: cells may have moved.
    await draft.write(name, texts[0])


def _replaced(document: Document, wanted: str | int, source: str) -> tuple[str, str]:
    try:
        if not document.is_utf8:
            raise ValueError("it is not UTF-8")
        notebook, cells = parse(document.text)
    except ValueError as error:
        raise ToolError(
            f"{document.name} is not a version 4 notebook ({error}). Mend it as text."
        ) from None
    index = _find(cells, wanted)
    old, cell = cells[index], notebook["cells"][index]
    if "".join(old.source) == source:
        return document.text, ""
    escapes = document.text.isascii() and not json.dumps(notebook, ensure_ascii=False).isascii()
    cell["source"] = source if isinstance(old.source, str) else source.splitlines(keepends=True)
    if old.cell_type == "code":
        cell |= {"outputs": [], "execution_count": None}
    indent = re.match(r"\s*\{\n([ \t]*)", document.text)
    text = json.dumps(
        notebook,
        indent=indent[1] if indent else None,
        separators=(",", ": " if '"cells": ' in document.text else ":"),
        ensure_ascii=escapes,
    )
    remark = f"Replaced cell {index}{' and cleared its outputs' * bool(old.outputs)}."
    return text + "\n" * document.text.endswith("\n"), remark


def _find(cells: list[Cell], wanted: str | int) -> int:
    matches = [index for index, cell in enumerate(cells) if cell.id == wanted]
    if len(matches) > 1:
        raise ToolError(f"The cells {matches} all have the id {wanted!r}. Give an index.")
    matches = matches or [index for index in range(len(cells)) if str(index) == str(wanted)]
    if not matches:
        known = f"Indexes run from 0 to {len(cells) - 1}." if cells else "The notebook is empty."
        near = did_you_mean(str(wanted), [cell.id for cell in cells if cell.id])
        raise ToolError(f"There is no cell {wanted!r}. {known}{near}")
    return matches[0]
