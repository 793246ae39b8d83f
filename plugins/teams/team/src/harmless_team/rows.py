"""Rows: units of work with one owner, which go from open to held, parked and back, to closed.

A workflow is ordered steps, of which one at a time has a row. Closing it opens the next.
Where `occupant` is given, the change is made only if that session sits in the row's seat now.
"""

from collections.abc import Callable, Iterable
from typing import Any

from harmless_hookspecs import one_line, replace
from harmless_plumbing import composed, timestamp

from .names import (
    TeamError,
    UnknownName,
    check_choice,
    check_name,
    check_text,
    next_id,
    quoted,
    refuse_twin,
)
from .records import REASONS, HistoryEntry, Observation, Rig, Row, RowState, Step, Workflow
from .seats import find_seat, records_of

CLAIMED = "claimed"
_NEXT_STEP = {
    "open": "Claim it first.",
    "held": "Its owner can note, park, hand on or close it.",
    "parked": "Resolve it first.",
    "closed": "Open a new row for further work.",
}
_VIEWS: dict[str, Callable[[Row], bool]] = {
    "held": lambda row: row.state in ("held", "parked"),
    "stalled": lambda row: row.state == "held" and row.history[-1].text == CLAIMED,
    "waiting": lambda row: row.asks_a_person,
}
VIEWS = tuple(_VIEWS)


def find_row(rig: Rig, row_id: str) -> Row:
    for row in rig.rows:
        if row.id == row_id:
            return row
    raise UnknownName(
        f"The rig {rig.name} has no row {quoted(row_id)}. See `harmless team row list {rig.name}`."
    )


def rows_of(rig: Rig, reference: str) -> list[Row]:
    """The rows of a seat, even a removed one, or of a person."""
    exact = [row for row in rig.rows if row.seat == reference]
    return exact or records_of(rig, reference, rig.rows)


def open_row(rig: Rig, seat: str, body: str) -> Rig:
    """The new row is the last of `rows`."""
    return add_row(rig, find_seat(rig, seat).address, body)


def add_row(rig: Rig, address: str, body: str, *, follows: str = "") -> Rig:
    """Open a row at an address that need not be a seat's, such as a person's."""
    history = (HistoryEntry(timestamp(), "opened"),)
    row = Row(next_id(rig.rows), address, check_text(body, "body"), "open", history)
    return replace(rig, rows=(*rig.rows, replace(row, follows=follows)))


def add_history(rig: Rig, row_id: str, text: str) -> Rig:
    """Append a receipt to a row in any state."""
    return _record(rig, find_row(rig, row_id), check_text(text, "receipt"))


def claim_row(rig: Rig, row_id: str, *, occupant: str | None = None) -> Rig:
    return _record(rig, _row_to(rig, row_id, "claimed", occupant, "open"), CLAIMED, state="held")


def note_row(rig: Rig, row_id: str, text: str, *, occupant: str | None = None) -> Rig:
    row = _row_to(rig, row_id, "given a note", occupant, "open", "held")
    return _record(rig, row, f"note: {check_text(text, 'note')}")


def close_row(rig: Rig, row_id: str, reason: str, *, occupant: str | None = None) -> Rig:
    """Record delivery. If the row is a workflow's current step, the next step's row opens."""
    known = check_choice(reason, REASONS, "reason to close a row")
    row = _row_to(rig, row_id, "closed", occupant, "held")
    rig = _record(rig, row, "delivered", state="closed", reason=known)
    workflow = workflow_at(rig, row_id)
    return _advance(rig, workflow) if workflow else rig


def hand_row(rig: Rig, row_id: str, seat: str, *, occupant: str | None = None) -> Rig:
    """Close a row and open its body at another seat, as the last of `rows`."""
    row = _row_to(rig, row_id, "handed on", occupant, "held")
    address = find_seat(rig, seat).address
    if address == row.seat:
        raise TeamError(f"Row {row.id} is already with {address}. Name another seat.")
    if workflow := workflow_at(rig, row_id):
        raise TeamError(
            f"Row {row.id} is the current step of the workflow {workflow.name}. "
            "Close it, which opens the next step."
        )
    return add_row(close_row(rig, row_id, "handed_off_to"), address, row.body, follows=row.id)


def park_row(
    rig: Rig,
    row_id: str,
    wake: str,
    summary: str = "",
    evidence: str = "",
    *,
    occupant: str | None = None,
) -> Rig:
    row = _row_to(rig, row_id, "parked", occupant, "held")
    text = f"parked: {check_text(wake, 'wake')}"
    if summary or evidence:
        if not (summary.strip() and evidence.strip()):
            raise TeamError("To ask a person, give both a summary and a pointer to the evidence.")
        text += f"\nsummary: {check_text(summary, 'summary')}"
        text += f"\nevidence: {check_text(evidence, 'evidence')}"
    return _record(rig, row, text, state="parked", wake=wake, summary=summary, evidence=evidence)


def resolve_row(rig: Rig, row_id: str, decision: str, *, occupant: str | None = None) -> Rig:
    row = _row_to(rig, row_id, "resolved", occupant, "parked")
    text = f"resolved: {check_text(decision, 'decision')}"
    return _record(rig, row, text, state="held", wake="", summary="", evidence="")


def workflow_at(rig: Rig, row_id: str) -> Workflow | None:
    """The workflow whose current step this row is."""
    return next((workflow for workflow in rig.workflows if workflow.row == row_id), None)


def _advance(rig: Rig, workflow: Workflow) -> Rig:
    moved = replace(workflow, row=None)
    if (index := workflow.index + 1) < len(workflow.steps):
        step = workflow.steps[index]
        rig = add_row(rig, step.seat, step.body, follows=workflow.row or "")
        moved = replace(workflow, index=index, row=rig.rows[-1].id)
    workflows = (moved if each is workflow else each for each in rig.workflows)
    return replace(rig, workflows=tuple(workflows))


def _row_to(rig: Rig, row_id: str, done: str, occupant: str | None, *states: RowState) -> Row:
    row = find_row(rig, row_id)
    if occupant is not None and not any(
        seat.session and (seat.address, seat.session) == (row.seat, occupant) for seat in rig.seats
    ):
        raise TeamError(
            f"Row {row.id} belongs to {row.seat}, and {quoted(occupant)} is not in that seat. "
            "Leave the row to the seat's occupant."
        )
    if row.state not in states:
        advice = "Only a parked row can." if states == ("parked",) else _NEXT_STEP[row.state]
        raise TeamError(f"Row {row.id} is {row.state}, so it cannot be {done}. {advice}")
    return row


def _record(rig: Rig, row: Row, text: str, **changes: Any) -> Rig:
    changed = replace(row, history=(*row.history, HistoryEntry(timestamp(), text)), **changes)
    return replace(rig, rows=tuple(changed if each is row else each for each in rig.rows))


def describe_row(row: Row) -> str:
    return f"{row.id:>3}  {row.state:<6}  {row.seat}  {one_line(row.body, 100)}"


def add_workflow(rig: Rig, name: str, steps: Iterable[Step]) -> Rig:
    name = check_name(name, "workflow")
    refuse_twin(name, "workflow", (each.name for each in rig.workflows))
    if any(workflow.name == name for workflow in rig.workflows):
        raise TeamError(f"The rig {rig.name} already has a workflow {name}. Choose another name.")
    checked = tuple(
        Step(find_seat(rig, step.seat).address, check_text(step.body, "step")) for step in steps
    )
    if not checked:
        raise TeamError("A workflow needs at least one step, which is a seat and a text.")
    rig = open_row(rig, checked[0].seat, checked[0].body)
    workflow = Workflow(next_id(rig.workflows), name, checked, 0, rig.rows[-1].id)
    return replace(rig, workflows=(*rig.workflows, workflow))


def find_workflow(rig: Rig, name: str) -> Workflow:
    for workflow in rig.workflows:
        if workflow.name == composed(name):
            return workflow
    raise UnknownName(
        f"The rig {rig.name} has no workflow {quoted(name)}. "
        f"See `harmless team workflow list {rig.name}`."
    )


def board(rig: Rig, view: str) -> list[Row]:
    return list(filter(_VIEWS[check_choice(view, VIEWS, "view of the board")], rig.rows))


def add_intake(rig: Rig, body: str) -> Rig:
    observation = Observation(next_id(rig.intake), check_text(body, "observation"), timestamp())
    return replace(rig, intake=(*rig.intake, observation))
