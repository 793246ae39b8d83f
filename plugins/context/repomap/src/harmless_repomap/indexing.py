"""Bringing the index up to date. Everything that is shown comes from a fresh one."""

import asyncio
import time
from collections import Counter, deque
from pathlib import Path

from harmless_hookspecs import Session, printable
from harmless_tree import Selection, Tree

from . import records
from .reading import SKIPPED_FOLDERS, examine, skipped_by_name
from .records import Entry
from .settings import RepomapSettings

# Guards run on the event loop, so files go by in handfuls, with a thread's turn after each.
_HANDFUL = 50


class Index:
    """Holds only the files that this session's guards let it read."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._settings = session.harness.settings(RepomapSettings)
        self._old: dict[str, Entry] = {}
        self._seen: dict[str, Entry] = {}
        self._deadline = 0.0
        self.files: dict[str, Entry] = {}
        self.skipped: Counter[str] = Counter()
        self.read = 0
        self.unfinished = ""
        """Which limit was met, and what to do about it."""

    async def refresh(self, seconds: float | None = None) -> "Index":
        self._deadline = time.monotonic() + (seconds or self._settings.timeout)
        path = records.cache_path(self._session)
        stored = await asyncio.to_thread(records.load, path)
        self._old = stored or {}
        await self._walk()
        # What was not reached stays in the cache, so that the next run gets further.
        kept = self._old | self._seen if self.unfinished else self._seen
        if kept != stored:
            try:
                await asyncio.to_thread(records.save, path, kept)
            except OSError as error:
                self._session.harness.warn(f"The index cannot be kept in {path}: {error.strerror}.")
        return self

    async def _walk(self) -> None:
        globs = (*SKIPPED_FOLDERS, *(glob.rstrip("/") for glob in self._settings.exclude))
        tree = Tree(self._session, ".", Selection([f"!{glob}" for glob in globs if glob]))
        async for batch in tree.batches():
            waiting = deque(batch)
            while waiting and not self._at_limit():
                names = [waiting.popleft() for _ in range(min(_HANDFUL, len(waiting)))]
                allowed = [name for name in names if await self._admits(tree.root, name)]
                await asyncio.to_thread(self._examine, tree.root, allowed)
            if self.unfinished or (not batch and self._late() and self._at_limit()):
                return

    def _late(self) -> bool:
        return time.monotonic() > self._deadline

    def _at_limit(self) -> bool:
        if len(self.files) >= (most := self._settings.max_files):
            self.unfinished = f"Stopped at {most:,} files; see repomap.max_files and exclude."
        elif self._late():
            self.unfinished = "Time ran out. Run it again to go on, or raise repomap.timeout."
        return bool(self.unfinished)

    async def _admits(self, root: Path, name: str) -> bool:
        reason = skipped_by_name(name)
        if not reason and (printable(name) != name or "\n" in name):
            reason = "unprintable name"
        if not reason and not await self._session.files.may_read(root / name):
            reason = "denied"
        if reason:
            self.skipped[reason] += 1
        return not reason

    def _examine(self, root: Path, names: list[str]) -> None:
        for name in names:
            if self._at_limit():
                return
            old = self._old.get(name)
            entry = self._seen[name] = examine(root / name, old, self._settings.max_file_bytes)
            if entry.skipped:
                self.skipped[entry.skipped] += 1
            else:
                self.files[name] = entry
                self.read += entry is not old
