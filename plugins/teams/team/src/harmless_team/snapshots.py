"""Snapshots: named copies of a whole rig, which go back only if every seat can return."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from harmless_hookspecs import Value
from harmless_plumbing import timestamp

from .boards import board
from .files import DamagedFile
from .invariants import check_rig
from .names import TeamError
from .occupants import is_running
from .records import Rig, Seat
from .saved import Saved, fetch, keep, saved_path
from .seats import find_seat, release
from .store import Store

Return = Literal["fresh", "waiting", "rebuilt", "resumed", "failed"]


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
