"""A PDF's text, page by page."""

import asyncio
import json
import sys
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from harmless_hookspecs import Record, Session, ToolError
from harmless_process import started

from .loading import PAGE_CHARACTERS, clipped, load

_MOST_PAGES = 50
_LONGEST_LINE = 1 << 24
_OTHER_WAY = "Use a shell command such as `pdftotext`."


class MediaSettings(Record, frozen=True):
    pdf_timeout: Annotated[float, Meta(gt=0, le=600)] = 20
    """How long one read of a PDF may take."""
    attach: tuple[str, ...] = ()
    """What `--image` gives."""


async def read_pdf(session: Session, path: Path, offset: int, limit: int | None) -> str:
    data = await load(session, path, _OTHER_WAY)
    seconds = session.harness.settings(MediaSettings).pdf_timeout
    pages: list[str] = []
    remarks, room = [], session.result_room
    try:
        async with _worker(session, data, offset) as receive, asyncio.timeout(seconds):
            if isinstance(count := await receive(), str):
                raise ToolError(f"{path.name} {count}.")
            if offset > count:
                raise ToolError(f"offset {offset} is past the end: the last page is {count}.")
            end = min(offset + min(limit or _MOST_PAGES, _MOST_PAGES), count + 1)
            for number in range(offset, end):
                page = f"[Page {number} of {count}]\n{_shown(session, await receive())}"
                if (room := room - len(page.encode(errors="replace"))) < 0 and pages:
                    break
                pages.append(page)
    except TimeoutError:
        remarks.append(f"Reading stopped at the limit of {seconds:g} s (media.pdf_timeout).")
        if not pages:
            raise ToolError(f"{remarks[0]} {_OTHER_WAY}") from None
    if (following := offset + len(pages)) <= count:
        remarks.append(f"Pages {offset}-{following - 1}. Continue with offset={following}.")
    return "\n\n".join(pages) + (f"\n\n[{' '.join(remarks)}]" if remarks else "")


def _shown(session: Session, text: str | None) -> str:
    if text is None:
        return "[This page is damaged.]"
    blank = "[No text. If it is a scan, make an image of it with `pdftoppm -png`, and read that.]"
    return clipped(session, text.strip(), PAGE_CHARACTERS) or blank


@asynccontextmanager
async def _worker(
    session: Session, data: bytes, first: int
) -> AsyncIterator[Callable[[], Awaitable[Any]]]:
    async def receive() -> Any:
        if not (line := await child.stdout.readline()).endswith(b"\n"):
            raise ToolError(f"The PDF reader ended early, perhaps out of memory. {_OTHER_WAY}")
        return json.loads(line)

    async with started(
        *(sys.executable, "-P", str(Path(__file__).with_name("pdf_worker.py")), str(first)),
        stdin=PIPE,
        stderr=DEVNULL,
        env=session.harness.child_environment(),
        line_limit=_LONGEST_LINE,
    ) as child:
        child.stdin.write(data)
        child.stdin.close()
        yield receive
