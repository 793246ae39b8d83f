"""Versioned JSON files: read strictly, locked, and written whole."""

import os
import time
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from harmless_core import NewerFormat, write_private
from harmless_plumbing import Lock

from .names import TeamError
from .records import VERSION

T = TypeVar("T")

LOCK_SECONDS = 30


class DamagedFile(TeamError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(
            f"{path} cannot be used: {str(cause).rstrip('.')}. "
            "It was left as it is. Mend it or move it away."
        )


def read_record(path: Path, kind: type[T]) -> T:
    """Raises `DamagedFile`, or `FileNotFoundError`. A null stands for a field's default."""
    if path.exists() and not path.is_file():
        raise DamagedFile(path, "it is not a regular file")
    try:
        data = path.read_bytes().decode("utf-8-sig")
        try:
            record = msgspec.json.decode(data, type=kind)
        except msgspec.ValidationError:
            plain = msgspec.json.decode(data)
            if isinstance(plain, dict):
                _check_version(path, plain.get("version"))
            record = msgspec.convert(_without_nulls(plain), kind)
    except UnicodeError:
        raise DamagedFile(path, "it is not saved as UTF-8") from None
    except RecursionError:
        raise DamagedFile(path, "it is nested too deeply") from None
    except msgspec.DecodeError as error:
        raise DamagedFile(path, error) from None
    _check_version(path, getattr(record, "version", None))
    return record


def write_record(path: Path, record: object) -> None:
    """Write all of it or nothing, and never what `read_record` would refuse."""
    try:
        data = msgspec.json.encode(record)
        msgspec.json.decode(data, type=type(record))
    except UnicodeError:
        raise TeamError("The text is not valid UTF-8. Convert it and try again.") from None
    except msgspec.ValidationError as error:
        raise TeamError(f"{path} was not changed: {error}.") from None
    write_private(path, msgspec.json.format(data) + b"\n")
    # A file system's own clock ticks too slowly to tell two quick writes apart.
    os.utime(path, ns=(time.time_ns(),) * 2)


def locked(path: Path) -> Lock:
    """Keep other writers of `path` out."""
    busy = TeamError(
        f"Another process has been changing {path} for {LOCK_SECONDS} seconds. "
        "Let it finish or stop it, then try again."
    )
    return Lock(path.with_name(f".{path.name}.lock"), wait=LOCK_SECONDS, busy=busy)


def _check_version(path: Path, version: object) -> None:
    if isinstance(version, int) and version > VERSION:
        raise TeamError(str(NewerFormat(path, version)))


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(each) for key, each in value.items() if each is not None}
    return [_without_nulls(each) for each in value] if isinstance(value, list) else value
