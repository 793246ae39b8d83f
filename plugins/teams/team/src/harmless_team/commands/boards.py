"""`team board` and `team intake`."""

import click

from harmless_hookspecs import CommandContext
from harmless_plumbing import json_option

from .. import boards
from ..records import Observation, Row
from ..store import Store
from .masking import masks_tokens
from .shared import describe_row, indented, show, show_rows


@click.command()
@click.argument("rig")
@click.argument("view", type=click.Choice(boards.VIEWS, case_sensitive=False), default="held")
@json_option
@click.pass_obj
def board(context: CommandContext, rig: str, view: str, as_json: bool) -> None:
    """List the rows that are held, stalled or waiting for a person.

    held, the default, includes parked rows. stalled is held with nothing after the claim.
    """
    found = boards.board(Store.of(context).read(rig), view)
    show_rows(context, found, map(_with_its_question, found), as_json)


@click.group()
def intake() -> None:
    """Record and list observations that no seat owns."""


@intake.command()
@click.argument("rig")
@click.argument("text")
@json_option
@click.pass_obj
@masks_tokens
def add(context: CommandContext, rig: str, text: str, as_json: bool) -> None:
    """Record an observation."""
    added = Store.of(context).change(rig, boards.add_intake, text).intake[-1]
    show(context, added, _describe(added), as_json)


@intake.command("list")
@click.argument("rig")
@json_option
@click.pass_obj
def list_intake(context: CommandContext, rig: str, as_json: bool) -> None:
    """List the observations, oldest first."""
    every = Store.of(context).read(rig).intake
    show(context, every, map(_describe, every), as_json)


def _with_its_question(row: Row) -> str:
    asks = f"\nasks: {row.summary}\nevidence: {row.evidence}" if row.asks_a_person else ""
    return describe_row(row) + indented(asks)


def _describe(observation: Observation) -> str:
    return f"{observation.id:>3}  {observation.at}  {indented(observation.body)}"
