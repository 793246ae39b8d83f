"""Snapshots, images and packets each have a file, which is written once."""

from pathlib import Path
from typing import ClassVar, TypeVar

from harmless_hookspecs import Record

from .files import DamagedFile, locked, read_record, write_record
from .names import TeamError, UnknownName, check_name
from .records import VERSION
from .store import Store


class Saved(Record, frozen=True, kw_only=True):
    KIND: ClassVar[str]

    name: str
    rig: str
    at: str
    version: int = VERSION


K = TypeVar("K", bound=Saved)


def keep(store: Store, record: K) -> K:
    path = saved_path(store, type(record), record.rig, record.name)
    with locked(path.parent):
        if path.exists():
            raise TeamError(
                f"The rig {record.rig} already has the {record.KIND} {record.name}. "
                "Choose another name."
            )
        write_record(path, record)
    return record


def fetch(store: Store, kind: type[K], rig: str, name: str) -> K:
    path = saved_path(store, kind, rig, name)
    try:
        record = read_record(path, kind)
    except FileNotFoundError:
        others = ", ".join(sorted(other.stem for other in path.parent.glob("*.json")))
        raise UnknownName(
            f"The rig {rig} has no {kind.KIND} {name}. It has {others or 'none yet'}."
        ) from None
    if (record.rig, record.name) != (rig, name):
        raise DamagedFile(path, f"it holds the {kind.KIND} {record.name} of {record.rig}")
    return record


def saved_path(store: Store, kind: type[Saved], rig: str, name: str) -> Path:
    folder = store.folder / f"{kind.KIND}s" / check_name(rig, "rig", hyphens=True)
    return folder / f"{check_name(name, kind.KIND)}.json"
