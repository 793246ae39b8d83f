"""The dashboard's fleet view, as plain data."""

from collections import Counter
from pathlib import Path

from harmless_hookspecs import Harness

from .health import condition
from .records import Rig, Row
from .rows import board
from .seats import is_present, launch_order
from .store import Store

Data = dict[str, object]

ROOM_LINES = 500
_NO_RIGS = "There are no rigs. Record one with `harmless team boot starter`."
_STATES = ("waiting", "stalled", "held", "parked", "open")
_TONES = {
    "waiting": "warning",
    "empty": "dim",
    **dict.fromkeys(("live", "up"), "good"),
    **dict.fromkeys(("missing", "disagree", "down"), "bad"),
}


class FleetView:
    name = "fleet"

    def __init__(self, harness: Harness) -> None:
        self.empty = harness.hint(_NO_RIGS)
        self._store = Store(harness.data_dir)
        self._last: tuple[object, Rig] | None = None

    def subjects(self) -> list[str]:
        return self._store.names()

    def panels(self, subject: str) -> list[Data]:
        stamp = subject, self._store.stamp(subject)
        if not self._last or self._last[0] != stamp:
            self._last = stamp, self._store.read(subject)
        rig = self._last[1]
        panels = [_seats(rig, self._store.data_dir), _edges(rig), _board(rig), _room(rig)]
        return [*panels, _services(rig)] if rig.services else panels


def _short(rig: Rig, address: str) -> str:
    return address.removesuffix(f"@{rig.name}")


def _line(status: str, *cells: str, session: str = "") -> Data:
    return {"cells": cells, "tone": _TONES.get(status, "plain"), "session": session}


def _seats(rig: Rig, data_dir: Path) -> Data:
    seats, lines = {seat.address: seat for seat in rig.seats}, []
    for address in launch_order(rig):
        seat = seats[address]
        status = condition(data_dir, seat)
        runtime = (seat.runtime or "harmless") if seat.session else ""
        session = seat.session if runtime == "harmless" else ""
        lines.append(
            _line(status, _short(rig, address), runtime, status, seat.role, session=session)
        )
    return {"title": f"Seats: {len(lines)}", "rows": lines}


def _edges(rig: Rig) -> Data:
    lines = [_line("", _short(rig, e.source), e.kind, _short(rig, e.target)) for e in rig.edges]
    return {"title": f"Edges: {len(lines)}", "rows": lines}


def _board(rig: Rig) -> Data:
    """The unfinished rows, with those that need somebody first."""
    marked = {row.id: view for view in ("stalled", "waiting") for row in board(rig, view)}

    def state(row: Row) -> str:
        return marked.get(row.id, row.state)

    counts = Counter(map(state, rig.rows))
    tally = ", ".join(f"{counts[name]:,} {name}" for name in (*_STATES, "closed") if counts[name])
    rows = sorted(
        (row for row in rig.rows if row.state != "closed"), key=lambda r: _STATES.index(state(r))
    )
    lines = [
        _line(state(row), row.id, state(row), _short(rig, row.seat), _gist(row)) for row in rows
    ]
    return {"title": f"Board: {tally or 'no rows'}", "rows": lines}


def _gist(row: Row) -> str:
    if row.asks_a_person:
        return f"{row.summary}\n(evidence: {row.evidence})\n{row.body}"
    return f"{row.body}\n(wakes on: {row.wake})" if row.state == "parked" else row.body


def _room(rig: Rig) -> Data:
    lines = [
        _line("", line.at[11:16], line.topic, _short(rig, line.speaker), line.text)
        for line in rig.room[-ROOM_LINES:]
    ]
    title = f"Room: {len(rig.room):,}" + (" (times in UTC)" if lines else "")
    return {"title": title, "rows": lines, "follow": True}


def _services(rig: Rig) -> Data:
    statuses = ((each, "up" if is_present(each.ref) else "down") for each in rig.services)
    lines = [_line(status, each.name, status, each.ref) for each, status in statuses]
    return {"title": f"Services: {len(lines)}", "rows": lines}
