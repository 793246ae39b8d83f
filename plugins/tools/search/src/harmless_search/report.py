"""A search's answer, bounded in size and time, which says what it leaves out."""

import asyncio
from collections.abc import Awaitable
from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import Record, Session, ToolResult, printable
from harmless_tree import Tree


class SearchSettings(Record, frozen=True):
    timeout: Annotated[float, Meta(gt=0, le=86_400)] = 30
    output_bytes: Annotated[int, Meta(ge=1000, le=100_000)] = 100_000
    max_paths: Annotated[int, Meta(ge=1)] = 1000
    max_file_bytes: Annotated[int, Meta(ge=1)] = 100_000_000


class Full(Exception):
    """No more fits."""


class Report:
    def __init__(self, session: Session, tree: Tree, narrow: str) -> None:
        self.settings = session.harness.settings(SearchSettings)
        self.lines: list[str] = []
        self.notes: list[str] = []
        self._tree = tree
        self._narrow = narrow
        self._room = self.settings.output_bytes

    def add(self, line: str) -> None:
        line = printable(line)
        self._room -= len(line.encode()) + 1
        if self._room < 0:
            raise Full
        self.lines.append(line)

    async def of(self, search: Awaitable[None], nothing: str) -> ToolResult:
        """Run a search that adds to this report, until it ends or meets a limit."""
        limit, late = self.settings.timeout, False
        try:
            async with asyncio.timeout(limit):
                await search
        except Full:
            self.notes.append(f"truncated after {len(self.lines)} lines. {self._narrow}")
        except TimeoutError:
            late = True
            self.notes.append(f"Stopped unfinished after {limit:g} s. {self._narrow}")
        if self._tree.unreadable:
            self.notes.append("Some files or folders could not be read.")
        lines = self.lines or ([] if late else [nothing])
        text = "\n".join([*lines, *(f"[{printable(note)}]" for note in self.notes)])
        return ToolResult(text, is_error=late and not self.lines)
