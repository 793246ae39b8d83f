"""`/lsp`"""

import os

import click

from harmless_hookspecs import CommandContext, HarmlessError
from harmless_plumbing import json_option


@click.command()
@click.argument("operation", type=click.Choice(["definition", "references", "diagnostics"]))
@click.argument("path")
@click.argument("line", type=int, required=False)
@click.argument("column", type=int, required=False)
@json_option
@click.pass_obj
async def lsp(
    context: CommandContext,
    operation: str,
    path: str,
    line: int | None,
    column: int | None,
    as_json: bool,
) -> None:
    """Ask a language server for a definition, references or diagnostics.

    LINE and COLUMN start at 1. Diagnostics are for the whole file, and take neither.
    """
    context.require_project()
    if context.session is None:
        path = os.path.abspath(os.path.expanduser(path))
    session = await context.ensure_session()
    arguments = {"operation": operation, "path": path, "line": line, "column": column}
    result = await session.call("lsp", arguments)
    if result.is_error:
        raise HarmlessError(result.text.removeprefix("Error: "))
    context.show(result.details, result.text, as_json=as_json)
