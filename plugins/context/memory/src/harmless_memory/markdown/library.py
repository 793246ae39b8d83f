"""The notes of some scopes, while their lock is held."""

import os
import shutil
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from harmless_assets import AssetError
from harmless_hookspecs import MemoryNote, MemoryScope, ToolError, Value, replace
from harmless_plumbing import JsonFile, Lock

from . import formats
from .cache import Cache, Entry
from .scope_folder import INBOX, INDEX, LARGEST_FILE, REPLACED, ScopeFolder

_LOCK_SECONDS = 60


class _Surfaced(Value, frozen=True):
    version: int
    times: dict[str, str]


@contextmanager
def open_library(
    top: Path, folders: Mapping[MemoryScope, str], problems: list[str]
) -> Iterator["Library"]:
    by_scope = {scope: ScopeFolder(top, name, scope) for scope, name in folders.items()}
    path = top / f".cache-v{formats.VERSION}.sqlite"
    busy = ToolError(f"Another process is holding {top}. Try again later.")
    try:
        with Lock(top / ".lock", wait=_LOCK_SECONDS, busy=busy):
            try:
                cache = _updated(path, by_scope, problems)
            except sqlite3.DatabaseError:
                path.unlink()
                cache = _updated(path, by_scope, problems)
            with closing(cache):
                yield Library(cache, by_scope, problems)
    except OSError as error:
        raise ToolError(f"Memory cannot use {error.filename or top}: {error.strerror}.") from None
    except sqlite3.DatabaseError as error:
        raise ToolError(f"{path} failed: {error}. Delete it, and it is built again.") from None


def _updated(path: Path, by_scope: Mapping[MemoryScope, ScopeFolder], problems: list[str]) -> Cache:
    cache = Cache(path)
    try:
        for folder in by_scope.values():
            problems += cache.update(folder)
    except BaseException:
        cache.close()
        raise
    return cache


class Library:
    def __init__(
        self, cache: Cache, by_scope: Mapping[MemoryScope, ScopeFolder], problems: list[str]
    ) -> None:
        self._cache, self._by_scope, self._problems = cache, by_scope, problems

    def notes(self, scope: MemoryScope) -> list[MemoryNote]:
        return [note for _, note in self._cache.listing(self._by_scope[scope])]

    def search(self, query: str, tags: Sequence[str], limit: int) -> list[MemoryNote]:
        return self._cache.search(list(self._by_scope.values()), query, tags, limit)

    def read(self, scope: MemoryScope, key: str) -> str | None:
        folder = self._by_scope[scope]
        for path, note in self._find(folder, key):
            return f"# {note.title}\n\n{note.body}\n" if note.kind == "note" else folder.text(path)
        if not (key.lower().endswith(".md") and folder.holds(key)):
            return None
        try:
            return folder.text(key)
        except AssetError as error:
            raise ToolError(f"{folder.root / key} cannot be used: {error}.") from None

    def remember(self, note: MemoryNote) -> str:
        folder = self._by_scope[note.scope]
        while not note.key or self._cache.with_key(folder, note.key):
            note = replace(note, key=os.urandom(4).hex())
        folder.write(f"{INBOX}/{formats.observation_name(note)}", formats.observation_text(note))
        self._write_index(folder)
        return note.key

    def write_topic(self, scope: MemoryScope, topic: str, contents: str) -> str:
        folder = self._by_scope[scope]
        path = folder.topic_path(topic)
        try:
            formats.parse_topic(path, contents, scope, 0)
            if os.path.lexists(folder.root / path):
                old = folder.text(path)
                folder.write(f"{REPLACED}/{Path(path).name}", old)
                # Finish a killed dream, or the next one would add these again.
                folder.archive(p for p, n in self._cache.pending(folder) if formats.block(n) in old)
        except AssetError as error:
            raise ToolError(f"{path} was not written: {error}.") from None
        folder.write(path, f"{contents}\n")
        self._write_index(folder)
        return path

    def dream(self, scope: MemoryScope) -> int:
        """A topic is written before its notes leave the inbox, and takes none that it has."""
        folder, folded = self._by_scope[scope], 0
        topics: dict[str, list[Entry]] = defaultdict(list)
        for source, note in self._cache.pending(folder):
            topics[folder.topic_path(note.topic or note.title)].append((source, note))
        for path, entries in topics.items():
            try:
                folder.write(path, _with_notes(folder, path, [note for _, note in entries]))
            except AssetError as error:
                self._problems.append(f"Notes for {folder.root / path} stay in the inbox: {error}.")
                continue
            folder.archive(source for source, _ in entries)
            folded += len(entries)
        self._write_index(folder)
        return folded

    def forget(self, scope: MemoryScope, key: str | None) -> bool:
        folder = self._by_scope[scope]
        if key is None:
            if existed := folder.root.is_dir():
                shutil.rmtree(folder.root)
            self._cache.update(folder)
            return existed
        if not (found := self._find(folder, key)):
            return False
        keys = {note.key for _, note in found}
        folder.purge_archive(keys)
        for path, note in dict(reversed(found)).items():  # The first entry of each file
            if note.kind == "note" and not path.startswith(INBOX):
                folder.write(path, rest := formats.without_blocks(folder.text(path), keys))
                if formats.first_line(rest) or "\n#" in rest:
                    continue
            else:
                (folder.root / REPLACED / Path(path).name).unlink(missing_ok=True)
            (folder.root / path).unlink()
        self._write_index(folder)
        return True

    def resurface(self, before: str) -> MemoryNote | None:
        files = {
            scope: JsonFile(folder.root / ".surfaced.json", _Surfaced, version=formats.VERSION)
            for scope, folder in self._by_scope.items()
        }
        times = {
            s: r.times if (r := file.read(lambda _: None)) else {} for s, file in files.items()
        }
        old = [
            note
            for folder in self._by_scope.values()
            for _, note in self._cache.older(folder, before)
            if note.body or note.kind == "note"
        ]
        if not old:
            return None
        note = min(old, key=lambda note: (times[note.scope].get(note.key, ""), note.created))
        times[note.scope][note.key] = datetime.now(UTC).isoformat()
        files[note.scope].write(_Surfaced(formats.VERSION, times[note.scope]))
        return note

    def _find(self, folder: ScopeFolder, key: str) -> list[Entry]:
        """A note by its key or path, or a topic followed by its notes."""
        found = self._cache.with_key(folder, key.lower())
        if found and found[0][1].kind == "note":
            return found
        named = self._cache.in_file(folder, key)
        return named or ([] if ".." in key else self._cache.in_file(folder, folder.topic_path(key)))

    def _write_index(self, folder: ScopeFolder) -> None:
        if not folder.root.is_dir():
            return
        self._cache.update(folder)
        topics, pending = ["## Topics", ""], ["## Pending observations", ""]
        for path, note in self._cache.listing(folder):
            if note.kind == "note":
                pending.append(f"- {note.title} ({path})")
            else:
                topics.append(f"- {note.title}: {formats.first_line(note.body)} ({path})")
        mark = f"<!-- Generated, version {formats.VERSION}. Edit the notes, not this file. -->"
        folder.write(INDEX, "\n".join(["# Memory", "", mark, "", *topics, "", *pending, ""]))


def _with_notes(folder: ScopeFolder, path: str, notes: list[MemoryNote]) -> str:
    exists = os.path.lexists(folder.root / path)
    old = folder.text(path) if exists else f"# {notes[0].topic or notes[0].title}"
    blocks = [block for block in map(formats.block, notes) if block not in old]
    text = "\n".join([f"{old.rstrip()}\n", *blocks])
    if len(text.encode()) > LARGEST_FILE:
        raise AssetError(f"it would be over {LARGEST_FILE:,} bytes; split it")
    formats.parse_topic(path, text, folder.scope, 0)
    return text
