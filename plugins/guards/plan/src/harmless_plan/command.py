"""`/plan`."""

import click

from harmless_hookspecs import CommandContext
from harmless_plumbing import Shown, Verb

from .state import current_plan, is_planning, set_planning


@click.command(cls=Verb)
@click.argument("action", type=click.Choice(["on", "off", "show"], False), default="on")
def plan(context: CommandContext, action: str) -> Shown:
    """Turn plan mode on or off, or show the plan."""
    session = context.require_session()
    if action != "show":
        set_planning(session, action == "on")
    on, text = is_planning(session), current_plan(session)
    status = "Plan mode is on: nothing changes until you approve." if on else "Plan mode is off."
    shown = (
        f"{text.rstrip() or 'There is no plan yet.'}\n\n{status}" if action == "show" else status
    )
    return Shown({"on": on, "plan": text}, shown)
