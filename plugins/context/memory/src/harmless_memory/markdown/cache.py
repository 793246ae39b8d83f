"""A full-text index of the files. They are the truth, and it can be deleted at any time."""

import hashlib
import os
import re
import sqlite3
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import msgspec

from harmless_assets import AssetError
from harmless_hookspecs import MemoryNote, replace

from .formats import first_line
from .scope_folder import INBOX, ScopeFolder

Entry = tuple[str, MemoryNote]
"""A note, after the path of the file that holds it."""

_SCHEMA = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS files (shelf, path, stamp, problem, PRIMARY KEY (shelf, path));
CREATE INDEX IF NOT EXISTS bad ON files (shelf) WHERE problem != '';
CREATE TABLE IF NOT EXISTS shelves (shelf PRIMARY KEY, digest);
CREATE TABLE IF NOT EXISTS notes (
    id INTEGER PRIMARY KEY, shelf, path, key, kind, created, tags, listed, brief, whole);
CREATE INDEX IF NOT EXISTS by_path ON notes (shelf, path);
CREATE INDEX IF NOT EXISTS by_key ON notes (shelf, key);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (title, tags, body, tokenize = porter);
"""
# Scripts that are written without spaces are indexed by the character.
_UNSPACED = re.compile("([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff])")
_decode = msgspec.json.Decoder(MemoryNote).decode


class Cache:
    def __init__(self, path: Path) -> None:
        path.touch(0o600)
        self._database = sqlite3.connect(path)

    def close(self) -> None:
        self._database.close()

    def update(self, folder: ScopeFolder) -> list[str]:
        """Read the files that have changed, and return what is wrong with any file."""
        run, stamps = self._database.execute, folder.stamps()
        self._database.executescript(_SCHEMA)
        state = [
            folder.name,
            hashlib.sha256(os.fsencode("\0".join(chain(*stamps.items())))).digest(),
        ]
        if not run("SELECT 1 FROM shelves WHERE shelf = ? AND digest = ?", state).fetchall():
            with self._database:
                self._catch_up(folder, stamps)
                run("REPLACE INTO shelves VALUES (?, ?)", state)
        bad = run(
            "SELECT path, problem FROM files WHERE shelf = ? AND problem != ''", [folder.name]
        )
        return [f"Memory skips {folder.root / path}: {problem}." for path, problem in bad]

    def listing(self, folder: ScopeFolder) -> list[Entry]:
        order = "ORDER BY kind = 'note', created DESC, id DESC"
        return self._entries("brief", folder, f"listed {order}")

    def with_key(self, folder: ScopeFolder, key: str) -> list[Entry]:
        return self._entries("whole", folder, "key = ?", key)

    def in_file(self, folder: ScopeFolder, path: str) -> list[Entry]:
        return self._entries("whole", folder, "path = ?", path)

    def pending(self, folder: ScopeFolder) -> list[Entry]:
        return self._entries("whole", folder, "listed AND kind = 'note' ORDER BY created, id")

    def older(self, folder: ScopeFolder, before: str) -> list[Entry]:
        return self._entries("whole", folder, "kind != 'profile' AND created <= ?", before)

    def search(
        self, folders: Sequence[ScopeFolder], query: str, tags: Sequence[str], limit: int
    ) -> list[MemoryNote]:
        words = dict.fromkeys(re.findall(r"[^\W_]+", query))
        if query and not words:
            return []
        tests = [f"shelf IN ({', '.join('?' * len(folders))})"]
        tests += ["instr(notes.tags, ?)"] * len(tags)
        values = [*(folder.name for folder in folders), *(f" {tag} " for tag in tags)]
        source, order = "notes", "created DESC"
        if words:
            source = "words CROSS JOIN notes ON id = words.rowid"
            order = f"bm25(words, 4, 4, 1), {order}"
            tests.append("words MATCH ?")
            # Quoted, so that no word is an operator. One of some length also finds longer ones.
            values.append(" OR ".join(f'"{_spaced(w)}"{"*" * (len(w) > 3)}' for w in words))
        run = self._database.execute
        ranking = f"SELECT id FROM {source} WHERE {' AND '.join(tests)} ORDER BY {order} LIMIT ?"
        best = run(ranking, [*values, 2 * limit])
        rows = (run("SELECT whole FROM notes WHERE id = ?", row).fetchone() for row in best)
        # After a dream was killed, a note can be in the inbox as well as in its topic.
        notes = {(note.scope, note.key): note for note in (_decode(row[0]) for row in rows)}
        return [_excerpt(note, list(words)) for note in notes.values()][:limit]

    def _entries(self, column: str, folder: ScopeFolder, test: str, *values: str) -> list[Entry]:
        query = f"SELECT path, {column} FROM notes WHERE shelf = ? AND {test}"
        rows = self._database.execute(query, [folder.name, *values])
        return [(path, _decode(note)) for path, note in rows]

    def _catch_up(self, folder: ScopeFolder, stamps: dict[str, str]) -> None:
        query = "SELECT path, stamp FROM files WHERE shelf = ?"
        known = dict(self._database.execute(query, [folder.name]))
        for path, stamp in known.items():
            if stamps.get(path) != stamp:
                self._drop(folder, path)
        for path, stamp in stamps.items():
            if known.get(path) != stamp:
                self._add(folder, path, stamp)

    def _drop(self, folder: ScopeFolder, path: str) -> None:
        where = "WHERE shelf = ? AND path = ?"
        for rows in (
            f"words WHERE rowid IN (SELECT id FROM notes {where})",
            f"notes {where}",
            f"files {where}",
        ):
            self._database.execute(f"DELETE FROM {rows}", [folder.name, path])

    def _add(self, folder: ScopeFolder, path: str, stamp: str) -> None:
        run, encode = self._database.execute, msgspec.json.encode
        try:
            notes, problem = folder.parse(path), ""
        except AssetError as error:
            notes, problem = [], str(error)
        run("INSERT INTO files VALUES (?, ?, ?, ?)", [folder.name, path, stamp, problem])
        line = next(filter(None, (first_line(note.body) for note in notes)), "")
        for note in notes:
            tags = f" {' '.join(note.tags)} "
            listed = note.kind != "note" or path.startswith(INBOX)
            brief = note if note.kind == "profile" else replace(note, body=line)
            row = [folder.name, path, note.key, note.kind, note.created, tags, listed]
            added = run(
                "INSERT INTO notes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                [*row, encode(brief), encode(note)],
            )
            # A topic with no text of its own is found through its notes.
            if note.body or note.kind == "note" or len(notes) == 1:
                texts = map(_spaced, (note.title, f"{tags} {note.topic}", note.body))
                run(
                    "INSERT INTO words (rowid, title, tags, body) VALUES (?, ?, ?, ?)",
                    [added.lastrowid, *texts],
                )


def _spaced(text: str) -> str:
    return _UNSPACED.sub(r" \1 ", text)


def _excerpt(note: MemoryNote, words: list[str]) -> MemoryNote:
    lines = [line for line in note.body.split("\n") if first_line(line)] or [""]
    best = max(lines, key=lambda line: sum(word.lower() in line.lower() for word in words))
    return replace(note, body=first_line(best))
