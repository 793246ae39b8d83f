"""A search's answer, bounded in size and time, which says what it leaves out."""

import asyncio
from collections.abc import Awaitable
from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import Record, Session, ToolResult, printable
from harmless_tree import Tree

Count = Annotated[int, Meta(ge=0)]


class SearchSettings(Record, frozen=True):
    timeout: Annotated[float, Meta(gt=0, le=86_400)] = 30
    output_bytes: Annotated[int, Meta(ge=1000, le=100_000)] = 100_000
    max_paths: Annotated[int, Meta(ge=1)] = 1000
    max_file_bytes: Annotated[int, Meta(ge=1)] = 100_000_000


class Full(Exception):
    """No more fits."""


class Report:
    """Holds `limit` lines from `offset` on, or as many as fit."""

    def __init__(
        self, session: Session, tree: Tree, narrow: str, offset: int, limit: int | None
    ) -> None:
        self.settings = session.harness.settings(SearchSettings)
        self.notes: list[str] = []
        self._lines: list[str] = []
        self._tree, self._narrow, self._offset, self._limit = tree, narrow, offset, limit
        self._skipped = 0
        self._room = min(self.settings.output_bytes, session.result_room)

    def skips(self) -> bool:
        """Whether the next line lies before the offset. It then counts as added."""
        skips = self._skipped < self._offset
        self._skipped += skips
        return skips

    def add(self, line: str) -> None:
        if self.skips():
            return
        line = printable(line)
        self._room -= len(line.encode()) + 1
        if self._lines and (self._room < 0 or len(self._lines) == self._limit):
            raise Full
        self._lines.append(line)

    async def of(self, search: Awaitable[None], nothing: str) -> ToolResult:
        """Run a search that adds to this report, until it ends or meets a limit."""
        limit, late = self.settings.timeout, False
        try:
            async with asyncio.timeout(limit):
                await search
        except Full:
            following = self._offset + len(self._lines)
            self.notes.append(f"There is more. {self._narrow} Or go on with offset={following}.")
        except TimeoutError:
            late = True
            self.notes.append(f"Stopped unfinished after {limit:g} s. {self._narrow}")
        if self._tree.unreadable:
            self.notes.append("Some files or folders could not be read.")
        if problem := self._tree.git_problem:
            self.notes.append(f"Ignored files are left out even if they are tracked: {problem}")
        if self._skipped:
            nothing = f"offset {self._offset} is past the end: there are {self._skipped} in all."
        lines = self._lines or ([] if late else [nothing])
        text = "\n".join([*lines, *(f"[{printable(note)}]" for note in self.notes)])
        return ToolResult(text, is_error=late and not self._lines)
