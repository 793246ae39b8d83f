"""`harmless acp`, and the streams that carry the protocol."""

import asyncio
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import click

from harmless_hookspecs import CommandContext, ConfigError

from .agent import serve


@click.command()
@click.pass_obj
async def acp(context: CommandContext) -> None:
    """Serve an editor over the Agent Client Protocol, on stdin and stdout."""
    if context.session:
        raise ConfigError(
            "An editor starts `harmless acp` and opens its own sessions. See `harmless help acp`."
        )
    await serve(context.harness, take_stdin(), PrintingWriter(context.print))


def take_stdin() -> asyncio.StreamReader:
    """Keep stdin for the protocol, so that no subprocess can read from it."""
    private = os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()

    # A thread, because the loop cannot watch a regular file.
    def feed() -> None:
        with suppress(RuntimeError):  # The loop has closed.
            with suppress(OSError):
                while data := os.read(private, 1 << 16):
                    loop.call_soon_threadsafe(reader.feed_data, data)
            loop.call_soon_threadsafe(reader.feed_eof)

    threading.Thread(target=feed, daemon=True).start()
    return reader


class PrintingWriter(asyncio.StreamWriter):
    """Whole lines through a command's `print`, in a thread: a busy editor then stalls no turn."""

    def __init__(self, print_line: Callable[[str], None]) -> None:
        self._print = print_line
        self._printer = ThreadPoolExecutor(1)
        self._line = ""

    def write(self, data: bytes | bytearray | memoryview) -> None:
        self._line += bytes(data).decode()

    async def drain(self) -> None:
        line, self._line = self._line.removesuffix("\n"), ""
        await asyncio.get_running_loop().run_in_executor(self._printer, self._print, line)

    def __del__(self) -> None:
        """There is no transport to close."""
