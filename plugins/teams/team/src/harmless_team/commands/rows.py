"""The verbs for a rig's work: `row`, `board`, `intake` and `workflow`."""

import click

from harmless_hookspecs import CommandContext, one_line
from harmless_plumbing import Shown, Verb

from .. import rows
from ..records import REASONS, ROW_STATES, Observation, Rig, Row, Step, Workflow
from ..rows import describe_row
from ..store import Store
from .shared import indented, masks_tokens, show_rows, team

_as = click.option(
    "--as", "occupant", metavar="SESSION", help="Refuse unless this session is in the row's seat."
)


@team.group()
def row() -> None:
    """Open, claim, hand on and close units of owned work."""


@row.command("open", cls=Verb)
@masks_tokens
def open_row(context: CommandContext, seat: str, body: str) -> Shown:
    """Open a row aimed at one seat."""
    opened = Store.of(context).change_seat(seat, rows.open_row, body).rows[-1]
    return Shown(opened, describe_row(opened))


@row.command("list", cls=Verb)
@click.option("--state", type=click.Choice(ROW_STATES, case_sensitive=False), help="Only these.")
def list_rows(
    context: CommandContext, rig: str, seat: str | None, state: str | None, as_json: bool
) -> None:
    """List a rig's rows, or one seat's, oldest first."""
    stored = Store.of(context).read(rig)
    every = stored.rows if seat is None else rows.rows_of(stored, seat)
    found = [each for each in every if state in (None, each.state)]
    show_rows(context, found, map(describe_row, found), as_json)


@row.command(cls=Verb)
def read(context: CommandContext, rig: str, id: str) -> Shown:
    """Show a row with its history."""
    found = rows.find_row(Store.of(context).read(rig), id)
    reason = f" ({found.reason})" if found.reason else ""
    follows = f", after row {found.follows}" if found.follows else ""
    lines = [
        f"Row {found.id} of {found.seat}{follows}: {found.state}{reason}",
        f"    {indented(found.body)}",
        *(f"{entry.at}  {indented(entry.text)}" for entry in found.history),
    ]
    return Shown(found, lines)


@row.command(cls=Verb)
@_as
def claim(context: CommandContext, rig: str, id: str, occupant: str | None) -> Shown:
    """Hold an open row."""
    return _shown(Store.of(context).change(rig, rows.claim_row, id, occupant=occupant), id)


@row.command(cls=Verb)
@_as
@masks_tokens
def note(context: CommandContext, rig: str, id: str, text: str, occupant: str | None) -> Shown:
    """Add a note to an open or held row."""
    return _shown(Store.of(context).change(rig, rows.note_row, id, text, occupant=occupant), id)


@row.command(epilog=f"REASON is one of {', '.join(REASONS)}.", cls=Verb)
@_as
def close(context: CommandContext, rig: str, id: str, reason: str, occupant: str | None) -> Shown:
    """Close a held row as delivered."""
    return _shown(Store.of(context).change(rig, rows.close_row, id, reason, occupant=occupant), id)


@row.command(cls=Verb)
@_as
def hand(context: CommandContext, rig: str, id: str, seat: str, occupant: str | None) -> Shown:
    """Close a held row and open its body at another seat. JSON gives the new row."""
    stored = Store.of(context).change(rig, rows.hand_row, id, seat, occupant=occupant)
    both = (rows.find_row(stored, id), stored.rows[-1])
    return Shown(stored.rows[-1], map(describe_row, both))


@row.command(cls=Verb)
@click.option("--summary", default="", help="What a person is asked. Needs --evidence.")
@click.option("--evidence", default="", help="Where that person can look. Needs --summary.")
@_as
@masks_tokens
def park(
    context: CommandContext,
    rig: str,
    id: str,
    wake: str,
    summary: str,
    evidence: str,
    occupant: str | None,
) -> Shown:
    """Park a held row. WAKE says what it waits for."""
    stored = Store.of(context).change(
        rig, rows.park_row, id, wake, summary, evidence, occupant=occupant
    )
    return _shown(stored, id)


@row.command(cls=Verb)
@masks_tokens
def resolve(context: CommandContext, rig: str, id: str, decision: str) -> Shown:
    """Record the decision on a parked row, which is then held again."""
    return _shown(Store.of(context).change(rig, rows.resolve_row, id, decision), id)


def _shown(rig: Rig, id: str) -> Shown:
    changed = rows.find_row(rig, id)
    steps = {workflow.row for workflow in rig.workflows}
    opened = [each for each in rig.rows[-1:] if each.follows == id and each.id in steps]
    return Shown(changed, map(describe_row, [changed, *opened]))


@team.command(cls=Verb)
@click.argument("view", type=click.Choice(rows.VIEWS, case_sensitive=False), default="held")
def board(context: CommandContext, rig: str, view: str, as_json: bool) -> None:
    """List the rows that are held, stalled or waiting for a person.

    held, the default, includes parked rows. stalled is held with nothing after the claim.
    """
    found = rows.board(Store.of(context).read(rig), view)
    show_rows(context, found, map(_with_its_question, found), as_json)


@team.group()
def intake() -> None:
    """Record and list observations that no seat owns."""


@intake.command("add", cls=Verb)
@masks_tokens
def add_intake(context: CommandContext, rig: str, text: str) -> Shown:
    """Record an observation."""
    added = Store.of(context).change(rig, rows.add_intake, text).intake[-1]
    return Shown(added, _observation(added))


@intake.command("list", cls=Verb)
def list_intake(context: CommandContext, rig: str) -> Shown:
    """List the observations, oldest first."""
    every = Store.of(context).read(rig).intake
    return Shown(every, map(_observation, every))


def _with_its_question(row: Row) -> str:
    asks = f"\nasks: {row.summary}\nevidence: {row.evidence}" if row.asks_a_person else ""
    return describe_row(row) + indented(asks)


def _observation(observation: Observation) -> str:
    return f"{observation.id:>3}  {observation.at}  {indented(observation.body)}"


@team.group()
def workflow() -> None:
    """Declare and list ordered steps. Closing one step's row opens the next."""


@workflow.command("add", cls=Verb)
@click.option(
    "--step", "steps", nargs=2, multiple=True, metavar="SEAT TEXT", help="Once for each step."
)
@masks_tokens
def add_workflow(
    context: CommandContext, rig: str, name: str, steps: tuple[tuple[str, str], ...]
) -> Shown:
    """Declare a workflow and open its first step."""
    stored = Store.of(context).change(rig, rows.add_workflow, name, [Step(*step) for step in steps])
    return Shown(stored.workflows[-1], _workflow(stored.workflows[-1]))


@workflow.command("list", cls=Verb)
def list_workflows(context: CommandContext, rig: str) -> Shown:
    """List the workflows, oldest first."""
    every = Store.of(context).read(rig).workflows
    return Shown(every, map(_workflow, every))


def _workflow(flow: Workflow) -> str:
    place = f"at step {flow.index + 1}, row {flow.row}" if flow.row else "finished"
    steps = (
        f"  {number}. {step.seat}  {one_line(step.body, 100)}"
        for number, step in enumerate(flow.steps, 1)
    )
    return "\n".join([f"{flow.name}: {place}", *steps])
