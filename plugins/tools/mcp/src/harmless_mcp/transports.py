"""Reaching a server: as a subprocess, or over HTTP."""

import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
import httpx2
import msgspec
from mcp.client.sse import sse_client
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from harmless_hookspecs import HarmlessError, Harness
from harmless_network import Routes
from harmless_process import PipeReader, run

from .entries import Entry
from .variables import environment_of, folder_of, mask_secrets

_LONGEST_TAIL = 2000
_LARGEST_EVENT = 32_000_000
_HELPER_SECONDS = 10


class StderrTail:
    """The end of what a server has written to stderr."""

    def __init__(self) -> None:
        self._kept = b""
        self._pipe: PipeReader | None = None

    def open(self) -> int:
        """Returns the end that the server writes to."""
        reading, writing = os.pipe()
        self._pipe = PipeReader(os.fdopen(reading, "rb", 0), self._hear)
        return writing

    def close(self) -> None:
        if self._pipe:
            self._pipe.finish()

    def text(self) -> str:
        if self._pipe:
            self._pipe.drain()
        return self._kept.decode(errors="replace").strip()

    def _hear(self, data: bytes) -> None:
        self._kept = (self._kept + data)[-_LONGEST_TAIL:]


@asynccontextmanager
async def local(
    harness: Harness, entry: Entry, cwd: Path, tail: StderrTail, on_exit: Callable[[], None]
) -> AsyncIterator[Any]:
    parameters = StdioServerParameters(
        command=entry.command,
        args=entry.args,
        env=environment_of(harness, entry),
        cwd=folder_of(entry, cwd),
    )
    sending, receiving = anyio.create_memory_object_stream[Any]()

    # The SDK does not tell of a server that exits between calls.
    async def relay(incoming: Any) -> None:
        with sending, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            async for message in incoming:
                await sending.send(message)
            on_exit()

    # Cancelled as it starts, asyncio kills the server alone, and leaves what that has started.
    starting = anyio.CancelScope(shield=True)
    with open(tail.open(), "w") as stderr, sending, receiving, starting:
        async with (
            stdio_client(parameters, stderr) as (incoming, outgoing),
            anyio.create_task_group() as group,
        ):
            starting.shield = False
            group.start_soon(relay, incoming)
            yield receiving, outgoing
            group.cancel_scope.cancel()


def http_client(
    headers: dict[str, str] | None = None,
    timeout: httpx2.Timeout | None = None,
    auth: httpx2.Auth | None = None,
) -> httpx2.AsyncClient:
    routes: Any = Routes(httpx2)
    return httpx2.AsyncClient(transport=routes, headers=headers, timeout=timeout, auth=auth)


@asynccontextmanager
async def remote(
    harness: Harness, name: str, entry: Entry, auth: httpx2.Auth | None
) -> AsyncIterator[Any]:
    headers = entry.headers | await _helped_headers(harness, name, entry)
    if entry.type == "sse":
        async with sse_client(
            entry.url,
            headers,
            auth=auth,
            httpx_client_factory=http_client,
            max_sse_event_size=_LARGEST_EVENT,
        ) as streams:
            yield streams
        return
    async with (
        http_client(headers, httpx2.Timeout(30, read=None), auth) as http,
        streamable_http_client(
            entry.url, http_client=http, max_sse_event_size=_LARGEST_EVENT
        ) as streams,
    ):
        yield streams


async def _helped_headers(harness: Harness, name: str, entry: Entry) -> dict[str, str]:
    if not entry.headers_helper:
        return {}
    about = {"CLAUDE_CODE_MCP_SERVER_NAME": name, "CLAUDE_CODE_MCP_SERVER_URL": entry.url}
    done = await run(
        *("/bin/sh", "-c", entry.headers_helper),
        env=environment_of(harness, entry) | about,
        cwd=harness.project,
        timeout=_HELPER_SECONDS,
    )
    if done.code:
        why = f"took over {_HELPER_SECONDS} s" if done.timed_out else f"exited with {done.code}"
        raise HarmlessError(
            f"its headers helper {why}. {done.errors.decode(errors='replace')[-300:]}"
        )
    try:
        headers = msgspec.json.decode(done.output, type=dict[str, str])
    except ValueError:
        raise HarmlessError("its headers helper must print a JSON object of strings") from None
    mask_secrets(harness, headers)
    return headers
