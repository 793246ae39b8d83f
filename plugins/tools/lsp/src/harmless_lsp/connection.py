"""JSON-RPC with a child process."""

import asyncio
import itertools
import json
import os
import re
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from typing import Any

from harmless_hookspecs import Harness, ToolError, printable
from harmless_process import Child, started

from .documents import MALFORMED
from .specs import Spec

_LENGTH = re.compile(rb"content-length: *(\d+)\r\n$", re.IGNORECASE)
_ASK_AGAIN = (-32801, -32802)
"""The content was modified, or the server cancelled the request itself."""
_PAUSE = 0.1
_LARGEST_MESSAGE = 32_000_000
_LONGEST_HEADER = 100
_STDERR_KEPT = 16_000
_STDERR_SHOWN = 1500


class Connection:
    def __init__(self, harness: Harness, spec: Spec, hear: Callable[[str, Any], Any]) -> None:
        """`hear` gets the server's notifications and requests, and answers the latter."""
        self.name = os.path.basename(spec.command[0])
        self.failure: str | None = None
        self._harness, self._spec, self._hear = harness, spec, hear
        self._ids = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[dict[str, Any]]] = {}
        self._stderr = b""
        self._process: Child | None = None
        self.ended = asyncio.create_task(self._live())
        self._spawned = asyncio.Event()

    def error(self, what: str) -> ToolError:
        said = self._harness.scrub(self._stderr.decode(errors="replace")).strip()
        tail = f"\nThe end of its stderr:\n{printable(said[-_STDERR_SHOWN:])}" if said else ""
        return ToolError(f"{self.name} {what}{tail}")

    def notify(self, method: str, params: Any) -> None:
        self._send({"method": method, "params": params})

    async def request(self, method: str, params: Any, tries: int = 10) -> Any:
        await self.wait(self._spawned.wait())
        number = next(self._ids)
        answer = self._waiting[number] = asyncio.get_running_loop().create_future()
        self._send({"id": number, "method": method, "params": params})
        try:
            reply = await self.wait(answer)
        except asyncio.CancelledError:
            self.notify("$/cancelRequest", {"id": number})
            raise
        finally:
            del self._waiting[number]
        if error := reply.get("error"):
            if error.get("code") in _ASK_AGAIN and tries:
                await asyncio.sleep(_PAUSE)
                return await self.request(method, params, tries - 1)
            raise self.error(f"refused {method}: {str(error.get('message'))[:500]}")
        return reply.get("result")

    async def wait(self, awaitable: Any) -> Any:
        """Await something, unless the server ends first."""
        task = asyncio.ensure_future(awaitable)
        try:
            await asyncio.wait([task, self.ended], return_when=asyncio.FIRST_COMPLETED)
            if task.done():
                return task.result()
            raise self.error(f"{self.failure}. The next call starts it again.")
        finally:
            task.cancel()

    def kill(self, why: str) -> None:
        self.failure = self.failure or why
        if self._process and not self.ended.done():
            self._process.kill()

    def _send(self, message: dict[str, Any]) -> None:
        if self._process and not self._process.stdin.is_closing():
            body = json.dumps({"jsonrpc": "2.0", **message}).encode()
            self._process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))

    async def _live(self) -> None:
        async with AsyncExitStack() as stack:
            try:
                self._process = await stack.enter_async_context(
                    started(
                        *self._spec.command,
                        stdin=asyncio.subprocess.PIPE,
                        cwd=self._harness.project,
                        env=self._harness.child_environment() | self._spec.env,
                    )
                )
            except (OSError, ValueError) as error:
                self.failure = f"could not be started ({error}). Check its `command`"
            else:
                await self._listen(self._process)

    async def _listen(self, process: Child) -> None:
        self._spawned.set()
        collecting = asyncio.create_task(self._collect(process.stderr))
        try:
            while not self.failure:
                self._receive(await _read_message(process.stdout))
        except asyncio.IncompleteReadError:
            with suppress(TimeoutError):
                async with asyncio.timeout(2):
                    await process.wait()
        except MALFORMED as error:
            self.failure = f"broke the protocol ({str(error)[:200]})"
        finally:
            code = process.code
            self.kill("closed its output" if code is None else f"ended with exit code {code}")
            process.stdin.close()
            with suppress(TimeoutError):
                async with asyncio.timeout(2):
                    await process.stdout.read()
                    await collecting
            collecting.cancel()

    async def _collect(self, stderr: asyncio.StreamReader) -> None:
        while data := await stderr.read(_STDERR_KEPT):
            self._stderr = (self._stderr + data)[-_STDERR_KEPT:]

    def _receive(self, message: dict[str, Any]) -> None:
        if "method" in message:
            result = self._hear(message["method"], message.get("params"))
            if "id" in message:
                self._send({"id": message["id"], "result": result})
        elif (answer := self._waiting.get(message["id"])) and not answer.done():
            answer.set_result(message)


async def _read_message(stream: asyncio.StreamReader) -> Any:
    """Whatever a server logs to stdout between its messages is skipped."""
    while not (length := _LENGTH.search(await _read_line(stream))):
        pass
    if (size := int(length[1])) > _LARGEST_MESSAGE:
        raise ValueError(f"a message is over the limit of {_LARGEST_MESSAGE:,} bytes")
    while (await _read_line(stream)).strip():
        pass
    return json.loads(await stream.readexactly(size))


async def _read_line(stream: asyncio.StreamReader) -> bytes:
    """Of a very long line, only the end."""
    while True:
        try:
            return await stream.readuntil(b"\n")
        except asyncio.LimitOverrunError as error:
            await stream.readexactly(error.consumed - _LONGEST_HEADER)
