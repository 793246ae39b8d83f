"""`team row`."""

import click

from harmless_hookspecs import CommandContext
from harmless_plumbing import json_option

from .. import rows
from ..records import REASONS, ROW_STATES, Rig
from ..store import Store
from .masking import masks_tokens
from .shared import describe_row, indented, show, show_rows

_rig = click.argument("rig")
_id = click.argument("row_id", metavar="ID")
_as = click.option(
    "--as", "occupant", metavar="SESSION", help="Refuse unless this session is in the row's seat."
)


@click.group()
def row() -> None:
    """Open, claim, hand on and close units of owned work."""


@row.command("open")
@click.argument("seat")
@click.argument("body")
@json_option
@click.pass_obj
@masks_tokens
def open_row(context: CommandContext, seat: str, body: str, as_json: bool) -> None:
    """Open a row aimed at one seat."""
    store = Store.of(context)
    opened = store.change(store.rig_of(seat), rows.open_row, seat, body).rows[-1]
    show(context, opened, describe_row(opened), as_json)


@row.command("list")
@_rig
@click.argument("seat", required=False)
@click.option("--state", type=click.Choice(ROW_STATES, case_sensitive=False), help="Only these.")
@json_option
@click.pass_obj
def list_rows(
    context: CommandContext, rig: str, seat: str | None, state: str | None, as_json: bool
) -> None:
    """List a rig's rows, or one seat's, oldest first."""
    team = Store.of(context).read(rig)
    every = team.rows if seat is None else rows.rows_of(team, seat)
    found = [each for each in every if state in (None, each.state)]
    show_rows(context, found, map(describe_row, found), as_json)


@row.command()
@_rig
@_id
@json_option
@click.pass_obj
def read(context: CommandContext, rig: str, row_id: str, as_json: bool) -> None:
    """Show a row with its history."""
    found = rows.find_row(Store.of(context).read(rig), row_id)
    reason = f" ({found.reason})" if found.reason else ""
    follows = f", after row {found.follows}" if found.follows else ""
    lines = [
        f"Row {found.id} of {found.seat}{follows}: {found.state}{reason}",
        f"    {indented(found.body)}",
        *(f"{entry.at}  {indented(entry.text)}" for entry in found.history),
    ]
    show(context, found, lines, as_json)


@row.command()
@_rig
@_id
@_as
@json_option
@click.pass_obj
def claim(
    context: CommandContext, rig: str, row_id: str, occupant: str | None, as_json: bool
) -> None:
    """Hold an open row."""
    team = Store.of(context).change(rig, rows.claim_row, row_id, occupant=occupant)
    _show(context, team, row_id, as_json)


@row.command()
@_rig
@_id
@click.argument("text")
@_as
@json_option
@click.pass_obj
@masks_tokens
def note(
    context: CommandContext, rig: str, row_id: str, text: str, occupant: str | None, as_json: bool
) -> None:
    """Add a note to an open or held row."""
    team = Store.of(context).change(rig, rows.note_row, row_id, text, occupant=occupant)
    _show(context, team, row_id, as_json)


@row.command(epilog=f"REASON is one of {', '.join(REASONS)}.")
@_rig
@_id
@click.argument("reason")
@_as
@json_option
@click.pass_obj
def close(
    context: CommandContext, rig: str, row_id: str, reason: str, occupant: str | None, as_json: bool
) -> None:
    """Close a held row as delivered."""
    team = Store.of(context).change(rig, rows.close_row, row_id, reason, occupant=occupant)
    _show(context, team, row_id, as_json)


@row.command()
@_rig
@_id
@click.argument("seat")
@_as
@json_option
@click.pass_obj
def hand(
    context: CommandContext, rig: str, row_id: str, seat: str, occupant: str | None, as_json: bool
) -> None:
    """Close a held row and open its body at another seat. JSON gives the new row."""
    team = Store.of(context).change(rig, rows.hand_row, row_id, seat, occupant=occupant)
    both = (rows.find_row(team, row_id), team.rows[-1])
    show(context, team.rows[-1], map(describe_row, both), as_json)


@row.command()
@_rig
@_id
@click.argument("wake")
@click.option("--summary", default="", help="What a person is asked. Needs --evidence.")
@click.option("--evidence", default="", help="Where that person can look. Needs --summary.")
@_as
@json_option
@click.pass_obj
@masks_tokens
def park(
    context: CommandContext,
    rig: str,
    row_id: str,
    wake: str,
    summary: str,
    evidence: str,
    occupant: str | None,
    as_json: bool,
) -> None:
    """Park a held row. WAKE says what it waits for."""
    store = Store.of(context)
    team = store.change(rig, rows.park_row, row_id, wake, summary, evidence, occupant=occupant)
    _show(context, team, row_id, as_json)


@row.command()
@_rig
@_id
@click.argument("decision")
@json_option
@click.pass_obj
@masks_tokens
def resolve(context: CommandContext, rig: str, row_id: str, decision: str, as_json: bool) -> None:
    """Record the decision on a parked row, which is then held again."""
    team = Store.of(context).change(rig, rows.resolve_row, row_id, decision)
    _show(context, team, row_id, as_json)


def _show(context: CommandContext, rig: Rig, row_id: str, as_json: bool) -> None:
    changed = rows.find_row(rig, row_id)
    steps = {workflow.row for workflow in rig.workflows}
    opened = [each for each in rig.rows[-1:] if each.follows == row_id and each.id in steps]
    show(context, changed, map(describe_row, [changed, *opened]), as_json)
