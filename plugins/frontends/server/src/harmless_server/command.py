"""`harmless serve`"""

import asyncio
from typing import Any

import click

from harmless_core import on_stop_signal
from harmless_hookspecs import CommandContext, replace

from .running import run
from .settings import ServerSettings


@click.command()
@click.option("--host", metavar="H", help="The address to listen on. Loopback by default.")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="0 picks a free one.")
@click.option("--open", "tokenless", is_flag=True, help="Ask for no token. On loopback only.")
@click.option("--publish", is_flag=True, help="Serve the workspace's pub/ to anyone.")
@click.pass_obj
async def serve(
    context: CommandContext, host: str | None, port: int | None, tokenless: bool, publish: bool
) -> None:
    """Serve the web client and the HTTP API until stopped."""
    flags: dict[str, Any] = {"host": host or None, "port": port, "publish": publish or None}
    given = {name: value for name, value in flags.items() if value is not None}
    settings = replace(context.harness.settings(ServerSettings), **given)
    stop = asyncio.Event()
    with on_stop_signal(context, stop.set):
        await run(context.harness, settings, stop, context.print, tokenless=tokenless)
