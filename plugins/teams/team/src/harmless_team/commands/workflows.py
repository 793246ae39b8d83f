"""`team workflow`."""

import click

from harmless_hookspecs import CommandContext, one_line
from harmless_plumbing import json_option

from ..records import Step, Workflow
from ..store import Store
from ..workflows import add_workflow
from .masking import masks_tokens
from .shared import show


@click.group()
def workflow() -> None:
    """Declare and list ordered steps. Closing one step's row opens the next."""


@workflow.command()
@click.argument("rig")
@click.argument("name")
@click.option(
    "--step", "steps", nargs=2, multiple=True, metavar="SEAT TEXT", help="Once for each step."
)
@json_option
@click.pass_obj
@masks_tokens
def add(
    context: CommandContext, rig: str, name: str, steps: tuple[tuple[str, str], ...], as_json: bool
) -> None:
    """Declare a workflow and open its first step."""
    team = Store.of(context).change(rig, add_workflow, name, [Step(*step) for step in steps])
    show(context, team.workflows[-1], _describe(team.workflows[-1]), as_json)


@workflow.command("list")
@click.argument("rig")
@json_option
@click.pass_obj
def list_workflows(context: CommandContext, rig: str, as_json: bool) -> None:
    """List the workflows, oldest first."""
    every = Store.of(context).read(rig).workflows
    show(context, every, map(_describe, every), as_json)


def _describe(flow: Workflow) -> str:
    place = f"at step {flow.index + 1}, row {flow.row}" if flow.row else "finished"
    steps = (
        f"  {number}. {step.seat}  {one_line(step.body, 100)}"
        for number, step in enumerate(flow.steps, 1)
    )
    return "\n".join([f"{flow.name}: {place}", *steps])
