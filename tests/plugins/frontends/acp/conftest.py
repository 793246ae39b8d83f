import asyncio
import socket
from contextlib import suppress

import acp
import pytest

from fakes.editor import Editor
from harmless_acp.agent import serve


@pytest.fixture
async def editor(kit):
    """The agent runs in this process, at the other end of a socket pair."""
    kit.enable("acp", "read", "edit", "permissions", "plan", "todo", "ask", "undo", "sessions")
    kit.settings["sessions.titles"] = False
    ours, theirs = socket.socketpair()
    reader, writer = await asyncio.open_connection(sock=ours)
    their_reader, their_writer = await asyncio.open_connection(sock=theirs)

    async def run():
        # A test chooses its plugins and settings before it first speaks.
        first, relay = await their_reader.readline(), asyncio.StreamReader()
        serving = asyncio.create_task(serve(kit.harness, relay, their_writer))
        relay.feed_data(first)
        with suppress(ConnectionError):  # The editor closed with an update unread or unsent.
            while data := await their_reader.read(1 << 16):
                relay.feed_data(data)
        relay.feed_eof()
        await serving

    running, made = asyncio.create_task(run()), Editor()
    connection = acp.connect_to_agent(made, writer, reader)
    yield made
    await connection.close()
    writer.close()
    await running
    their_writer.close()
