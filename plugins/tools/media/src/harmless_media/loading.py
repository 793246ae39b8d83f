"""Telling the formats apart, and reading a whole file if it is small enough."""

import asyncio
import os
import re
from pathlib import Path
from typing import Literal

from harmless_hookspecs import Session, ToolError

LARGEST_FILE = 50_000_000
PAGE_CHARACTERS = 60_000
Kind = Literal["image", "PDF", "notebook"]

# Text can begin with "GIF89a" or "BM", so those need a NUL in the header too.
_IMAGE = (
    rb"(?s)\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a.{0,800}?\0|RIFF.{4}WEBP|BM.{4}\0{4}|II\*\0|MM\0\*"
)
# `kind_of` is asked only about a file that has one of these.
MAGICS = "\x89P", "\xff\xd8", "GI", "RI", "BM", "II", "MM", "%P"
SUFFIXES = ".pdf", ".ipynb"


async def load(session: Session, path: Path, advice: str) -> bytes:
    with await session.files.open(path) as file:
        if file.seek(0, os.SEEK_END) > LARGEST_FILE:
            raise ToolError(
                f"{path.name} is over the limit of {LARGEST_FILE // 10**6} MB. {advice}"
            )
        file.seek(0)
        return await asyncio.to_thread(file.read, LARGEST_FILE)


def clipped(session: Session, text: str, most: int) -> str:
    """Masked before it is cut, or the start of a secret could show."""
    if len(text) <= most:
        return text
    return f"{session.harness.scrub(text)[:most]}\n[Cut after {most} of {len(text)} characters.]"


def is_notebook(path: Path) -> bool:
    return path.suffix.lower() == ".ipynb"


def kind_of(path: Path, head: bytes) -> Kind | None:
    if re.match(_IMAGE, head):
        return "image"
    if re.match(rb"%PDF-\d", head) or (path.suffix.lower() == ".pdf" and b"%PDF-" in head[:1024]):
        return "PDF"
    return "notebook" if is_notebook(path) else None
