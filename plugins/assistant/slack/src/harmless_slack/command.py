"""`harmless slack`"""

import click

from harmless_hookspecs import CommandContext
from harmless_plumbing import Shown, Verb

from .api import post_message


@click.group()
def slack() -> None:
    """Post to Slack."""


@slack.command(cls=Verb)
async def send(context: CommandContext, channel: str, text: str) -> Shown:
    """Post TEXT to a channel, as the bot whose token is in SLACK_BOT_TOKEN."""
    posted = await post_message(context.harness, channel, text)
    return Shown(posted, f"Posted to #{posted.channel}.")
