"""Versioned JSON files: read strictly, locked, and written whole."""

import os
import time
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

import msgspec

from harmless_core import NewerFormat, write_private
from harmless_hookspecs import Record, did_you_mean
from harmless_plumbing import Lock

from .names import TeamError, UnknownName, check_name, refuse_twin
from .records import VERSION

T = TypeVar("T")

LOCK_SECONDS = 30


class DamagedFile(TeamError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(
            f"{path} cannot be used: {str(cause).rstrip('.')}. "
            "It was left as it is. Mend it or move it away."
        )


class _Named(Protocol):
    @property
    def name(self) -> str: ...


N = TypeVar("N", bound=_Named)


class Registry(Generic[N]):
    """The named records of one file, in the order in which they were added."""

    def __init__(self, path: Path, layout: type[Record], kind: str, listing: str) -> None:
        """`layout` has a `version` and a tuple of the records. The command `listing` shows them."""
        self._path, self._layout, self._kind, self._listing = path, layout, kind, listing
        [self._field] = set(layout.__struct_fields__) - {"version"}

    def all(self) -> dict[str, N]:
        try:
            stored = getattr(read_record(self._path, self._layout), self._field)
        except FileNotFoundError:
            return {}
        records = {record.name: record for record in stored}
        if len(records) != len(stored):
            raise DamagedFile(self._path, f"two {self._field} have one name")
        return records

    def find(self, name: str) -> N:
        if (name := check_name(name, self._kind)) not in (records := self.all()):
            near = did_you_mean(name, records)
            raise UnknownName(f"There is no {self._kind} {name}.{near} See `{self._listing}`.")
        return records[name]

    def add(self, record: N) -> N:
        name = record.name
        with locked(self._path):
            if name in (records := self.all()):
                raise TeamError(f"The {self._kind} {name} is already recorded. Remove it first.")
            refuse_twin(name, self._kind, records)
            self._write(*records.values(), record)
        return record

    def remove(self, name: str) -> N:
        self.find(name)  # A refusal leaves no lock file.
        with locked(self._path):
            gone = self.find(name)
            self._write(*(each for each in self.all().values() if each != gone))
        return gone

    def _write(self, *records: N) -> None:
        write_record(self._path, self._layout(**{self._field: records}))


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
