"""`harmless publish` and `/publish`."""

from typing import Any

import click

from harmless_hookspecs import CommandContext, ConfigError, HarmlessError
from harmless_plumbing import json_option

from .publishing import PlainFiles, publish_file


@click.command()
@click.argument("path", metavar="FILE")
@click.option("-o", "--output", metavar="PATH", help="A folder or .html file.")
@click.option("--title", help="The page's title. Default: the file's own.")
@click.option("--force", is_flag=True, help="Replace a file that was not made from FILE.")
@json_option
@click.pass_obj
async def publish(context: CommandContext, /, as_json: bool, **arguments: Any) -> None:
    """Make a self-contained web page from a Markdown or HTML file."""
    harness = context.harness
    if not harness.has_project:
        raise ConfigError("A chat has no files to publish. Run `harmless publish` in their folder.")
    if context.session:
        result = await context.session.call("publish", arguments)
        if result.is_error:
            raise HarmlessError(result.text.removeprefix("Error: "))
        context.show(result.details, result.text, as_json=as_json)
    else:
        harness.require_valid_settings()
        page = await publish_file(harness, PlainFiles(), harness.project, **arguments)
        context.show(page, page.describe(), as_json=as_json)
