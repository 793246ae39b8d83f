"""The standard store: Markdown files in the data folder."""

import asyncio
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from harmless_hookspecs import Harness, MemoryNote, MemoryScope

if TYPE_CHECKING:
    from .library import Library

T = TypeVar("T")


class MarkdownMemory:
    """Each call is one job in a thread, under a lock that other processes respect."""

    name = "markdown"

    def __init__(self, harness: Harness) -> None:
        self._harness = harness
        self._top = harness.data_dir / "memory"

    async def notes(self, scope: MemoryScope) -> Sequence[MemoryNote]:
        if not (self._top / self._folder(scope)).is_dir():
            return []
        return await self._run([scope], lambda library: library.notes(scope))

    async def read(self, scope: MemoryScope, key: str) -> str | None:
        return await self._run([scope], lambda library: library.read(scope, key))

    async def remember(self, note: MemoryNote) -> str:
        return await self._run([note.scope], lambda library: library.remember(note))

    async def write_topic(self, scope: MemoryScope, topic: str, contents: str) -> str:
        return await self._run([scope], lambda library: library.write_topic(scope, topic, contents))

    async def search(
        self, scopes: Sequence[MemoryScope], query: str, tags: Sequence[str], limit: int
    ) -> Sequence[MemoryNote]:
        return await self._run(scopes, lambda library: library.search(query, tags, limit))

    async def resurface(self, scopes: Sequence[MemoryScope], before: str) -> MemoryNote | None:
        return await self._run(scopes, lambda library: library.resurface(before))

    async def forget(self, scope: MemoryScope, key: str | None) -> bool:
        return await self._run([scope], lambda library: library.forget(scope, key))

    async def dream(self, scope: MemoryScope) -> int:
        return await self._run([scope], lambda library: library.dream(scope))

    def _folder(self, scope: MemoryScope) -> str:
        return "global" if scope == "global" else f"workspaces/{self._harness.project_key}"

    async def _run(self, scopes: Sequence[MemoryScope], job: Callable[["Library"], T]) -> T:
        from .library import open_library  # noqa: PLC0415

        problems: list[str] = []

        def work() -> T:
            folders = {scope: self._folder(scope) for scope in scopes}
            with open_library(self._top, folders, problems) as library:
                return job(library)

        try:
            return await asyncio.to_thread(work)
        finally:
            for problem in problems:
                self._harness.warn(problem)
