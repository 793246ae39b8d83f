"""Snapshots, images and packets each have a file, which is written once.

A snapshot is a named copy of a whole rig, which goes back only if every seat can return.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar, Literal, TypeVar

from harmless_hookspecs import Record, Value, replace
from harmless_plumbing import timestamp

from .files import DamagedFile, locked, read_record, write_record
from .names import TeamError, UnknownName, check_name, check_part, refuse_twin
from .records import VERSION, Rig, Seat
from .rows import board
from .seats import find_seat, is_running, release
from .store import Store, check_rig

Return = Literal["fresh", "waiting", "rebuilt", "resumed", "failed"]


class Saved(Record, frozen=True, kw_only=True):
    KIND: ClassVar[str]

    name: str
    rig: str
    at: str
    version: int = VERSION


K = TypeVar("K", bound=Saved)


def keep(store: Store, record: K) -> K:
    path = saved_path(store, type(record), record.rig, record.name)
    record = replace(record, name=path.stem)
    with locked(path.parent):
        refuse_twin(record.name, record.KIND, (each.stem for each in path.parent.glob("*.json")))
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
    if (record.rig, record.name) != (rig, path.stem):
        raise DamagedFile(path, f"it holds the {kind.KIND} {record.name} of {record.rig}")
    return record


def saved_path(store: Store, kind: type[Saved], rig: str, name: str) -> Path:
    folder = store.folder / f"{kind.KIND}s" / check_part(rig, "rig")
    return folder / f"{check_name(name, kind.KIND)}.json"


class Snapshot(Saved, frozen=True, kw_only=True):
    KIND = "snapshot"

    team: Rig


class SeatReturn(Value, frozen=True):
    seat: str
    status: Return


class SnapshotCheck(Value, frozen=True):
    ok: bool
    seats: tuple[SeatReturn, ...]


def save_snapshot(store: Store, rig: str, name: str) -> Snapshot:
    return keep(store, Snapshot(name=name, rig=rig, at=timestamp(), team=store.read(rig)))


def check_snapshot(store: Store, rig: str, name: str, fresh: Iterable[str] = ()) -> SnapshotCheck:
    return _check(store.data_dir, _copy(store, rig, name), fresh)


def restore_snapshot(store: Store, rig: str, name: str, fresh: Iterable[str] = ()) -> SnapshotCheck:
    """Overwrite or recreate the rig. A fresh seat loses its session and keeps its work."""
    team = _copy(store, rig, name)
    report = _check(store.data_dir, team, fresh)
    if not report.ok:
        failed = ", ".join(each.seat for each in report.seats if each.status == "failed")
        raise TeamError(
            f"Nothing was restored, because the session of {failed} is gone. "
            "To start such a seat empty, name it with --fresh."
        )
    for each in report.seats:
        if each.status == "fresh":
            team = release(team, each.seat)
    store.put(rig, lambda _: team)
    return report


def _copy(store: Store, rig: str, name: str) -> Rig:
    team = fetch(store, Snapshot, rig, name).team
    try:
        check_rig(team)
    except TeamError as error:
        raise DamagedFile(saved_path(store, Snapshot, rig, name), error) from None
    return team


def _check(data_dir: Path, team: Rig, fresh: Iterable[str]) -> SnapshotCheck:
    chosen = {find_seat(team, seat).address for seat in fresh}
    waiting = {row.seat for row in board(team, "waiting")}

    def status(seat: Seat) -> Return:
        if seat.address in chosen:
            return "fresh"
        if seat.address in waiting:
            return "waiting"
        if not seat.session:
            return "rebuilt"
        return "resumed" if is_running(data_dir, seat.runtime, seat.session) else "failed"

    seats = tuple(SeatReturn(seat.address, status(seat)) for seat in team.seats)
    return SnapshotCheck(all(each.status != "failed" for each in seats), seats)
