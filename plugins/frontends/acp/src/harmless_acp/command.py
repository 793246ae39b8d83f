"""`harmless acp`."""

import click

from harmless_hookspecs import CommandContext, ConfigError

from .agent import serve
from .stdio import PrintingWriter, take_stdin


@click.command()
@click.pass_obj
async def acp(context: CommandContext) -> None:
    """Serve an editor over the Agent Client Protocol, on stdin and stdout."""
    if context.session:
        raise ConfigError(
            "An editor starts `harmless acp` and opens its own sessions. See `harmless help acp`."
        )
    await serve(context.harness, take_stdin(), PrintingWriter(context.print))
