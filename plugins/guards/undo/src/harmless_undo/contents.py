"""Saved content by its digest, and the stat cache, in one SQLite file.

A file for each piece would make a workspace's first snapshot several times slower.
"""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from msgspec import Struct, msgpack

from .files import LargeFiles, digest_file, digest_of
from .records import Damaged, Entry
from .repositories import same_index, split
from .watching import Watcher

Stamp = tuple[int, int, int]
Tree = dict[bytes, Entry]

_SCHEMA = """
    PRAGMA page_size = 16384;
    PRAGMA auto_vacuum = INCREMENTAL;
    BEGIN;
    CREATE TABLE blobs (digest BLOB NOT NULL UNIQUE, data BLOB NOT NULL);
    CREATE TABLE listings (path BLOB NOT NULL UNIQUE, data BLOB NOT NULL);
    CREATE TABLE sweep (token BLOB NOT NULL, size INTEGER NOT NULL);
    INSERT INTO sweep VALUES (randomblob(8), 0);
    COMMIT;
"""
_START = """
    PRAGMA secure_delete = OFF;
    PRAGMA cache_size = -16000;
    CREATE TABLE IF NOT EXISTS known (stamp BLOB PRIMARY KEY, digest BLOB NOT NULL) WITHOUT ROWID;
    BEGIN;
"""


class Listing(Struct, array_like=True, gc=False):
    """A folder as it was last scanned. A stamp that was too fresh to trust is None."""

    inode: int
    stamp: Stamp | None
    files: list[bytes]
    stamps: list[Stamp | None]
    folders: list[bytes]
    rules: bytes
    """Names the ignore rules by which `ignored` was worked out."""
    ignored: list[bytes]
    subfolders: Tree
    entry: Entry
    size: int


class Memory:
    """The listings that this process has met. They hold until anyone sweeps the store."""

    def __init__(self) -> None:
        self.token = b""
        self.listings: dict[bytes, Listing] = {}
        self.refused: dict[bytes, tuple[float, str]] = {}
        """Folders that were too large: until when to leave them alone, and why."""
        self.watcher: Watcher | None = None


_decode_tree = msgpack.Decoder(Tree).decode
_decode_listing = msgpack.Decoder(Listing).decode


class Contents:
    def __init__(
        self, database: sqlite3.Connection, memory: Memory, large_files: LargeFiles
    ) -> None:
        self._sql, self.large_files = database.execute, large_files
        self._listings = memory.listings
        token, self.size_after_sweep = self._sql("SELECT token, size FROM sweep").fetchone()
        if token != memory.token:
            memory.token = token
            memory.listings.clear()

    def put(self, data: bytes) -> bytes:
        digest = digest_of(data)
        self._sql("INSERT OR IGNORE INTO blobs VALUES (?, ?)", (digest, data))
        return digest

    def get(self, digest: bytes) -> bytes:
        row = self._sql("SELECT data FROM blobs WHERE digest = ?", (digest,)).fetchone()
        if row is None and self.large_files.place(digest).exists():
            row = (self.large_files.place(digest).read_bytes(),)
        if row is None or not isinstance(row[0], bytes) or digest_of(row[0]) != digest:
            # Forgotten, so that a file which still has this content is saved afresh.
            self._sql("DELETE FROM blobs WHERE digest = ?", (digest,))
            self._sql("DELETE FROM listings")
            self._sql("UPDATE sweep SET token = randomblob(8)")
            self._listings.clear()
            self.commit()
            raise Damaged("some saved content is missing or damaged")
        return row[0]

    def is_small(self, digest: bytes) -> bool:
        """Whether it is in the database."""
        return bool(self._sql("SELECT 1 FROM blobs WHERE digest = ?", (digest,)).fetchone())

    def require(self, digest: bytes) -> None:
        if not self.large_files.place(digest).exists():
            self.get(digest)

    def copy(self, digest: bytes, path: bytes) -> None:
        if not (large := self.large_files.place(digest)).exists():
            Path(os.fsdecode(path)).write_bytes(self.get(digest))
        elif digest_file(shutil.copyfile(large, path)) != digest:
            raise OSError(f"its saved copy, {large}, has been changed")

    def adopt(self, large: Path) -> None:
        self.large_files.folder.mkdir(mode=0o700, exist_ok=True)
        large.replace(self.large_files.folder / large.name)

    def note(self, stamp: bytes, digest: bytes) -> None:
        self._sql("REPLACE INTO known VALUES (?, ?)", (stamp, digest))

    def known(self, stamp: bytes) -> bytes | None:
        """What a file held when it had this stamp, if it was ever read."""
        row = self._sql("SELECT digest FROM known WHERE stamp = ?", (stamp,)).fetchone()
        return row[0] if row else None

    def same_index(self, path: bytes, one: Entry | None, other: Entry | None) -> bool:
        """Whether this is git's index, and both stage the same."""
        if not (one and other and path.endswith(b"/index") and split(path)[1] == b"index"):
            return False
        saved = one.kind == other.kind == "file" and not (one.is_stamp or other.is_stamp)
        return saved and same_index(self.get(one.digest), self.get(other.digest))

    def put_tree(self, tree: Tree) -> bytes:
        return self.put(msgpack.encode(dict(sorted(tree.items()))))

    def tree(self, entry: Entry | None) -> Tree:
        """What a folder holds. Anything else holds nothing."""
        if entry is None or entry.kind != "folder" or not entry.digest:
            return {}
        return _decode_tree(self.get(entry.digest))

    def listing(self, path: bytes) -> Listing | None:
        if path not in self._listings:
            row = self._sql("SELECT data FROM listings WHERE path = ?", (path,)).fetchone()
            if row is None:
                return None
            self._listings[path] = _decode_listing(row[0])
        return self._listings[path]

    def remember(self, path: bytes, listing: Listing) -> None:
        self._listings[path] = listing
        self._sql("REPLACE INTO listings VALUES (?, ?)", (path, msgpack.encode(listing)))

    @property
    def size(self) -> int:
        pages, free, page_size = (
            self._sql(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_count", "freelist_count", "page_size")
        )
        large = [file.stat() for file in self.large_files.files()]
        return int((pages - free) * page_size) + sum(s.st_size for s in large if s.st_nlink == 1)

    def sweep(self, wanted: list[Entry | None]) -> None:
        """Drop all but these entries, what they hold, and the folders that still exist."""
        wanted = list(wanted)
        for path, data in self._sql("SELECT path, data FROM listings").fetchall():
            if os.path.isdir(path):
                wanted.append(_decode_listing(data).entry)
            else:
                self._sql("DELETE FROM listings WHERE path = ?", (path,))
        seen: set[Entry] = set()
        while wanted:
            if (entry := wanted.pop()) and entry not in seen:
                seen.add(entry)
                try:
                    wanted += self.tree(entry).values()
                except Damaged:
                    continue  # Whoever needs it will be told.
        kept = {entry.digest for entry in seen}
        for (digest,) in self._sql("SELECT digest FROM blobs").fetchall():
            if digest not in kept:
                self._sql("DELETE FROM blobs WHERE digest = ?", (digest,))
        for stamp, digest in self._sql("SELECT stamp, digest FROM known").fetchall():
            if digest not in kept and stamp not in kept:
                self._sql("DELETE FROM known WHERE stamp = ?", (stamp,))
        for file in self.large_files.files():
            if bytes.fromhex(file.name) not in kept:
                file.unlink()
        self._sql("UPDATE sweep SET token = randomblob(8), size = ?", (self.size,))
        self._sql("COMMIT").executescript("PRAGMA incremental_vacuum; BEGIN")

    def commit(self) -> None:
        self._sql("COMMIT")
        self._sql("BEGIN")


@contextmanager
def open_contents(path: Path, memory: Memory) -> Iterator[Contents]:
    """The caller holds the store's lock. A file that SQLite cannot read is dropped."""
    os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
    try:
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            # The journal covers a killed process. After a power cut, digests reveal any damage.
            database.execute("PRAGMA synchronous = OFF")
            if not database.execute("PRAGMA schema_version").fetchone()[0]:
                database.executescript(_SCHEMA)
            database.executescript(_START)
            yield Contents(database, memory, LargeFiles(path.with_name("large")))
            database.execute("COMMIT")
    except BaseException as error:
        memory.listings.clear()  # They may name content that was rolled back.
        if not isinstance(error, sqlite3.Error):
            raise
        if getattr(error, "sqlite_errorname", "") in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
            path.replace(path.with_suffix(".damaged"))
            raise Damaged(f"{path} was damaged, so it was set aside") from error
        raise Damaged(f"{path} cannot be used: {error}") from error
