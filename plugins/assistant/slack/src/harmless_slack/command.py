"""`harmless slack`"""

import click

from harmless_hookspecs import CommandContext
from harmless_plumbing import json_option

from .api import post_message


@click.group()
def slack() -> None:
    """Post to Slack."""


@slack.command()
@click.argument("channel")
@click.argument("text")
@json_option
@click.pass_obj
async def send(context: CommandContext, channel: str, text: str, as_json: bool) -> None:
    """Post TEXT to a channel, as the bot whose token is in SLACK_BOT_TOKEN."""
    posted = await post_message(context.harness, channel, text)
    context.show(posted, f"Posted to #{posted.channel}.", as_json=as_json)
