"""The verbs that order a rig's work: `board`, `intake` and `workflow`."""

import click

from harmless_hookspecs import CommandContext, one_line
from harmless_plumbing import Shown, Verb

from .. import boards, workflows
from ..records import Observation, Row, Step, Workflow
from ..store import Store
from .arguments import masks_tokens
from .group import team
from .shared import describe_row, indented, show_rows


@team.command(cls=Verb)
@click.argument("view", type=click.Choice(boards.VIEWS, case_sensitive=False), default="held")
def board(context: CommandContext, rig: str, view: str, as_json: bool) -> None:
    """List the rows that are held, stalled or waiting for a person.

    held, the default, includes parked rows. stalled is held with nothing after the claim.
    """
    found = boards.board(Store.of(context).read(rig), view)
    show_rows(context, found, map(_with_its_question, found), as_json)


@team.group()
def intake() -> None:
    """Record and list observations that no seat owns."""


@intake.command("add", cls=Verb)
@masks_tokens
def add_intake(context: CommandContext, rig: str, text: str) -> Shown:
    """Record an observation."""
    added = Store.of(context).change(rig, boards.add_intake, text).intake[-1]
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
    stored = Store.of(context).change(
        rig, workflows.add_workflow, name, [Step(*step) for step in steps]
    )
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
