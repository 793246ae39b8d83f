"""Rows that no seat will work on until a person acts, each with the step that gets it going."""

from collections.abc import Mapping

from harmless_hookspecs import Harness, Value, one_line
from harmless_people import is_a_persons
from harmless_team import Rig, Row

from .folder import SeatStatus

_BUSY = ("starting", "working", "asking")


class Stranded(Value, frozen=True):
    row: str
    state: str
    why: str
    next_step: str

    def __str__(self) -> str:
        return f"Row {self.row} is {self.state}, and {self.why}.\n  {self.next_step}"


def stranded_rows(harness: Harness, rig: Rig, seats: Mapping[str, SeatStatus]) -> list[Stranded]:
    """While any seat works, it may yet wake an idle one. A question for a person is not listed."""
    quiet = not any(seat.state in _BUSY for seat in seats.values())
    return [
        Stranded(row.id, row.state, found[0], harness.hint(found[1]))
        for row in rig.rows
        if row.state != "closed" and not row.asks_a_person and not is_a_persons(rig.name, row.seat)
        if (found := _explain(rig, row, seats.get(row.seat), quiet=quiet))
    ]


def _explain(rig: Rig, row: Row, seat: SeatStatus | None, *, quiet: bool) -> tuple[str, str] | None:
    label = row.seat.partition("@")[0]
    if not any(each.address == row.seat for each in rig.seats):
        return f"its seat {label} is gone", f"Add it again: `harmless team grow {row.seat} ROLE`"
    if seat is None or (seat.state != "outside" and not quiet):
        return None
    if row.state == "parked":
        resolve = f'harmless team row resolve {rig.name} {row.id} "..."'
        return f"waits for: {one_line(row.wake, 100).rstrip('.')}", f"Wake it: `{resolve}`"
    if seat.state == "outside":
        release = f"or let the crew fill the seat: `harmless team release {row.seat}`"
        return f"the crew does not run what sits in {label}", f"Tell that program, {release}"
    if seat.state == "failed":
        again = f"stop the crew if it is up, and run `harmless crew up {rig.name}`"
        return f"{label} has failed", f"Mend the cause, {again}"
    if seat.state == "idle":
        undone = "claimed" if row.state == "open" else "finished"
        send = f'harmless team send {rig.name} {label} "Go on with row {row.id}"'
        return f"{label} is idle and has not {undone} it", f"Wake it: `{send}`"
    return None
