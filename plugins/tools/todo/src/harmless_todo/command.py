"""`/todos`"""

import click

from harmless_hookspecs import CommandContext, printable
from harmless_plumbing import json_option

from . import all_todos, checklist


@click.command()
@json_option
@click.pass_obj
def todos(context: CommandContext, as_json: bool) -> None:
    """Show the session's to-do list."""
    items = all_todos(context.require_session())
    context.show(items, printable(checklist(items)), as_json=as_json)
