"""Reading one path into an entry, and keeping the files that are too large for a database."""

import os
import shutil
import stat
from collections.abc import Callable
from contextlib import suppress
from hashlib import file_digest, sha256
from io import FileIO
from pathlib import Path

from .records import Damaged, Entry

LARGE = 8_000_000
TOO_LARGE = "a file over undo.max_file_mb"
SPECIAL = "a pipe, socket or device"
UNREADABLE = "it cannot be read"


def digest_of(data: bytes) -> bytes:
    return sha256(data).digest()[:16]


def identity(status: os.stat_result) -> bytes:
    """The same after a move, and different after a write."""
    return digest_of(b"%d %d %d" % (status.st_ino, status.st_mtime_ns, status.st_size))[:8]


def signs(status: os.stat_result) -> bytes:
    return digest_of(repr((status.st_ctime_ns, status.st_mtime_ns, status.st_size)).encode())[:8]


def skipped(why: str, status: os.stat_result | None = None) -> Entry:
    if not status:
        return Entry("skipped", why=why)
    return Entry("skipped", stat.S_IMODE(status.st_mode), signs(status) + identity(status), why)


def look(path: bytes) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_entry(
    path: bytes,
    status: os.stat_result,
    put: Callable[[bytes], bytes],
    put_large: Callable[[bytes], bytes],
) -> Entry:
    """`put` takes content and `put_large` a path. Each returns the digest."""
    mode = stat.S_IMODE(status.st_mode)
    if stat.S_ISDIR(status.st_mode):
        return Entry("folder", mode)
    if stat.S_ISLNK(status.st_mode):
        return Entry("link", 0, put(os.readlink(path)))
    if not stat.S_ISREG(status.st_mode):
        return skipped(SPECIAL)
    if status.st_size > LARGE:
        return Entry("file", mode, put_large(path))
    with _open(path) as file:
        return Entry("file", mode, put(file.read()))


def digest_file(path: bytes | Path) -> bytes:
    with _open(path) as file:
        return file_digest(file, "sha256").digest()[:16]


def _open(path: bytes | Path) -> FileIO:
    return open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb", buffering=0)


class LargeFiles:
    """A folder of large files, each named by its digest."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def place(self, digest: bytes) -> Path:
        return self.folder / digest.hex()

    def put(self, path: bytes, *, link: bool = False, digest: bytes = b"") -> bytes:
        """`link` is for a file that will never be written again, and so needs no copy."""
        status, digest = os.lstat(path), digest or digest_file(path)
        held = look(bytes(self.place(digest)))
        # One that has another name may have been written through it.
        if held and (held.st_nlink == 1 or (link and os.path.samestat(held, status))):
            return digest
        draft = self.folder / ".draft"
        try:
            self.folder.mkdir(mode=0o700, exist_ok=True)
            draft.unlink(missing_ok=True)
            with suppress(OSError):
                if link and status.st_nlink == 1:
                    os.link(path, draft)
            if not draft.exists():
                shutil.copyfile(path, draft)
                draft.chmod(0o600)
                if identity(os.lstat(path)) != identity(status):
                    digest = digest_file(draft)
            draft.replace(self.place(digest))
        except OSError as error:
            draft.unlink(missing_ok=True)
            raise Damaged(f"{os.fsdecode(path)} could not be copied: {error.strerror}") from None
        return digest

    def files(self) -> list[Path]:
        return [*self.folder.glob("[0-9a-f]*")]
