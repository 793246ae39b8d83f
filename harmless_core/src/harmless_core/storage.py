"""Reading stored files, and writing so that a crash leaves them whole. The POSIX calls are here."""

import errno
import fcntl
import json
import os
import stat
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TypeVar

import msgspec

from harmless_hookspecs import ConfigError

T = TypeVar("T")


class NewerFormat(ConfigError):
    """A stored file is from a later release. It is not damaged, and must not be replaced."""

    def __init__(self, path: Path, version: int) -> None:
        super().__init__(
            f"{path} is from a newer Harmless (format version {version}), and was left as it is. "
            "Upgrade to use it."
        )


def read_stored(path: Path, kind: type[T], *, version: int = 1) -> T:
    """A JSON file with a `version`. Raises `NewerFormat`, `OSError`, or `ValueError` if damaged."""
    try:
        fields = json.loads(path.read_bytes())
        refuse_newer(path, fields, version)
        return msgspec.convert(fields, kind, str_keys=True)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def refuse_newer(path: Path, fields: object, version: int) -> None:
    """This comes before any other check, since a newer record may have any shape."""
    found = fields.get("version") if isinstance(fields, dict) else None
    if isinstance(found, int) and found > version:
        raise NewerFormat(path, found)


def timestamp(moment: datetime | None = None) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", moment.timetuple() if moment else time.gmtime())


def open_private(path: Path) -> int:
    """Open a file for appending that only its owner can read."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)


def try_lock(descriptor: int) -> bool:
    """Take a lock that ends when the file is closed, or when this process dies."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def write_private(path: Path, data: bytes) -> None:
    """Write one of Harmless's own files, wholly or not at all, for its owner alone to read."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_whole(path, data, new_mode=0o600)


def write_whole(path: Path, data: bytes, *, new_mode: int = 0o666) -> None:
    """Replace a file's content, keeping its mode, its owner and the links to it."""
    target = Path(os.path.realpath(path))
    try:
        old = target.stat()
    except FileNotFoundError:
        target.parent.mkdir(parents=True, exist_ok=True)
        _swap(target, data, new_mode, None)
        return
    require_regular(target, old)
    # The mode is checked too, because root has access to everything.
    if not (old.st_mode & 0o222 and os.access(target, os.W_OK)):
        raise PermissionError(errno.EACCES, "The file is read-only", str(path))
    if old.st_nlink > 1:
        _overwrite(target, data, old.st_size)
    else:
        _swap(target, data, 0o600, old)


def require_regular(path: Path, status: os.stat_result) -> None:
    if stat.S_ISDIR(status.st_mode):
        raise IsADirectoryError(errno.EISDIR, "Is a directory", str(path))
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "Not a regular file, but a pipe, socket or device", str(path))


def _swap(target: Path, data: bytes, mode: int, old: os.stat_result | None) -> None:
    draft = target.with_name(f".harmless-{os.urandom(6).hex()}.tmp")
    try:
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
        try:
            write_all(descriptor, data)
            if old is not None:
                with suppress(PermissionError):
                    os.fchown(descriptor, old.st_uid, old.st_gid)
                os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from error
    finally:
        draft.unlink(missing_ok=True)


def _overwrite(target: Path, data: bytes, old_size: int) -> None:
    """A rename would part hard links. The file grows first, so a full disk changes nothing."""
    descriptor = os.open(target, os.O_WRONLY)
    try:
        os.lseek(descriptor, old_size, os.SEEK_SET)
        try:
            write_all(descriptor, data[old_size:])
        except OSError:
            os.ftruncate(descriptor, old_size)
            raise
        os.lseek(descriptor, 0, os.SEEK_SET)
        write_all(descriptor, data[:old_size])
        os.ftruncate(descriptor, len(data))
    finally:
        os.close(descriptor)
