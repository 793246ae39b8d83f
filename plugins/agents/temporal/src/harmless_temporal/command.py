"""`harmless worker`."""

import asyncio

import click

from harmless_core import on_stop_signal
from harmless_hookspecs import CommandContext, ConfigError
from harmless_tasks import until_stopped


@click.command()
@click.pass_obj
async def worker(context: CommandContext) -> None:
    """Run tasks from a Temporal task queue until stopped.

    This machine's settings and keys apply, and so do the flags before the command:

    \b
      harmless --permission-mode accept-edits worker
    """
    from .worker import serve  # noqa: PLC0415

    if context.session:
        raise ConfigError("A worker belongs to no session. Run `harmless worker` in a shell.")
    stop = asyncio.Event()
    with on_stop_signal(context, stop.set):
        await until_stopped(serve(context.harness, context.print), stop)
