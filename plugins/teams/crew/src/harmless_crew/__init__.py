"""Runs a Harmless team.

A seat's tools change only the rig, and only while the session sits in its seat.
"""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

from harmless_hookspecs import Section, Session, Settings, Tool, ToolError, hookimpl, tool, when
from harmless_team import (
    Rig,
    claim_row,
    close_row,
    describe_row,
    find_row,
    find_seat,
    hand_row,
    note_row,
    open_row,
    park_row,
    say_in_room,
)

from .agent import SEAT
from .briefing import sections
from .member import CrewSettings, Member
from .news import row_in_full

_ROWS_SHOWN, _LINES_SHOWN = 100, 20

RowId = int | str


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("crew", CrewSettings)]


@hookimpl
@when(state=SEAT, child=False)
def register_tools() -> list[Tool]:
    return [crew_look, row_claim, row_note, row_hand, row_park, row_close, row_open, room_say]


@hookimpl
@when(state=SEAT)
def withhold_tools(session: Session, tools: Sequence[Tool]) -> list[str] | None:
    """Work that outlives a seat would escape the crew's budget and its stop."""
    if not session.state(SEAT).get():
        return None
    return [tool.name for tool in tools if tool.plugin in ("tasks", "schedule")]


@hookimpl
@when(state=SEAT)
async def register_context(session: Session) -> list[Section]:
    if session.parent or not (seat := session.state(SEAT).get()):
        return []
    return await sections(seat, session)


@hookimpl(tryfirst=True)
@when(state=SEAT)
async def before_request(session: Session) -> None:
    if seat := session.state(SEAT).get():
        await seat.before_step(session)


@tool(effects=[], upfront=True)
def crew_look(session: Session, row: Annotated[RowId, "Read this row in full"] = "") -> str:
    """Show the rows that are not closed and the room's latest lines, or one row."""
    shared = _member(session).shared
    rig = shared.store.read(shared.folder.rig)
    if row:
        return row_in_full(rig, find_row(rig, str(row)))
    rows = [describe_row(each) for each in rig.rows if each.state != "closed"]
    more = [f"and {len(rows) - _ROWS_SHOWN} more"] * (len(rows) > _ROWS_SHOWN)
    room = [f"[{line.topic}] {line.speaker}: {line.text}" for line in rig.room[-_LINES_SHOWN:]]
    return "\n".join(["Rows:", *rows[:_ROWS_SHOWN], *more, "Room:", *room])


@tool(effects=[], upfront=True)
def row_claim(session: Session, row: RowId) -> str:
    """Take an open row of your seat, before you work on it."""
    _change(session, claim_row, str(row), occupant=session.id)
    _member(session).mark_told(f"row {row}")
    return f"You hold row {row}."


@tool(effects=[], upfront=True)
def row_note(session: Session, row: RowId, text: str) -> str:
    """Add a note to your row. Whoever gets the row next reads it."""
    _change(session, note_row, str(row), text, occupant=session.id)
    return f"Noted on row {row}."


@tool(effects=[], upfront=True)
def row_hand(session: Session, row: RowId, seat: Annotated[str, "Its address"]) -> str:
    """Hand a row that you hold on to another seat, which is woken."""
    opened = _change(session, hand_row, str(row), seat, occupant=session.id).rows[-1]
    return f"Row {row} is closed, and row {opened.id} is open for {opened.seat}."


@tool(effects=[], upfront=True)
def row_park(
    session: Session,
    row: RowId,
    wake: Annotated[str, "What the row waits for"],
    summary: Annotated[str, "A question for a person"] = "",
    evidence: Annotated[str, "With a question: where they should look"] = "",
) -> str:
    """Set a row that you hold aside. You are woken when it is resolved."""
    _change(session, park_row, str(row), wake, summary, evidence, occupant=session.id)
    return f"Row {row} is parked."


@tool(effects=[], upfront=True)
def row_close(
    session: Session,
    row: RowId,
    reason: Literal[
        "no-follow-on", "blocked_on", "denied", "canceled", "escalation"
    ] = "no-follow-on",
) -> str:
    """Close a row that you hold. `no-follow-on` means that it is done."""
    _change(session, close_row, str(row), reason, occupant=session.id)
    return f"Row {row} is closed."


@tool(effects=[])
def row_open(session: Session, seat: Annotated[str, "Its address"], body: str) -> str:
    """Open a new row of work for a seat."""
    opened = _change(session, open_row, seat, body).rows[-1]
    return f"Row {opened.id} is open for {opened.seat}."


@tool(effects=[], upfront=True)
def room_say(session: Session, text: str, topic: str = "crew") -> str:
    """Speak in the crew's room. Write @POD-SEAT to wake that seat."""
    _change(session, say_in_room, topic, _member(session).address, text)
    return "Said."


def _member(session: Session) -> Member:
    member = session.state(SEAT).get()
    assert member
    return member


def _change(session: Session, operation: Callable[..., Rig], *words: str, **options: Any) -> Rig:
    member = _member(session)

    def as_occupant(rig: Rig) -> Rig:
        if find_seat(rig, member.address).session != session.id:
            raise ToolError(f"Another session has taken the seat {member.address}. End your turn.")
        return operation(rig, *map(session.harness.scrub, words), **options)

    return member.shared.store.change(member.shared.folder.rig, as_occupant)
