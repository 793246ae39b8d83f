"""`harmless channel telegram`"""

import asyncio
from contextlib import aclosing

import click

from harmless_core import on_stop_signal
from harmless_hookspecs import CommandContext, ConfigError

from .api import Api
from .bot import run_bot


@click.command()
@click.option(
    "--allow",
    type=click.IntRange(1),
    multiple=True,
    metavar="ID",
    help="A user who may talk to the bot, besides those in telegram.allow. Repeat it for more.",
)
@click.option("--senders", is_flag=True, help="List who has written to the bot, and stop.")
@click.option("--json", "as_json", is_flag=True, help="With --senders, print JSON.")
@click.pass_obj
async def telegram(
    context: CommandContext, allow: tuple[int, ...], senders: bool, as_json: bool
) -> None:
    """Talk to Harmless through the Telegram bot whose token is in TELEGRAM_BOT_TOKEN."""
    if senders:
        await _list_senders(context, as_json=as_json)
    elif as_json:
        raise ConfigError("--json goes with --senders.")
    else:
        stop = asyncio.Event()
        with on_stop_signal(context, stop.set):
            await run_bot(context.harness, stop, context.print, allow=allow)


async def _list_senders(context: CommandContext, *, as_json: bool) -> None:
    async with aclosing(Api(context.harness)) as api:
        messages = [update.message for update in await api.updates() if update.message]
    pairs = dict.fromkeys((one.sender, one.chat.id) for one in messages if one.sender)
    rows = [{"id": who.id, "username": who.username, "chat": chat} for who, chat in pairs]
    text = "\n".join(f"{who} in chat {chat}" for who, chat in pairs)
    context.show(rows, text or "No message is waiting. Write to the bot first.", as_json=as_json)
