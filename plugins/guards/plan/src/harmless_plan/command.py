"""`/plan`."""

import click

from harmless_hookspecs import CommandContext
from harmless_plumbing import json_option

from .state import current_plan, is_planning, set_planning


@click.command()
@click.argument("action", type=click.Choice(["on", "off", "show"], False), default="on")
@json_option
@click.pass_obj
def plan(context: CommandContext, action: str, as_json: bool) -> None:
    """Turn plan mode on or off, or show the plan."""
    session = context.require_session()
    if action != "show":
        set_planning(session, action == "on")
    on, text = is_planning(session), current_plan(session)
    status = "Plan mode is on: nothing changes until you approve." if on else "Plan mode is off."
    shown = (
        f"{text.rstrip() or 'There is no plan yet.'}\n\n{status}" if action == "show" else status
    )
    context.show({"on": on, "plan": text}, shown, as_json=as_json)
