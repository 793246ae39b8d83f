"""Sending a session's events to one client."""

import asyncio
import time
from contextlib import suppress

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from .conversation import ABORTED, Conversation, Job
from .feed import Reader, frame
from .models import plain

PING_SECONDS = 15.0
STALL_SECONDS = 60.0

_HEADERS = [(b"content-type", b"text/event-stream"), (b"x-accel-buffering", b"no")]


class EventStream(Response):
    """The events after `position`. With a `job` it ends when that does."""

    background = None

    def __init__(self, conversation: Conversation, position: int, job: Job | None = None) -> None:
        self._conversation, self._position, self._job = conversation, position, job

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._conversation.feed.reading(self._position) as reader:
            await send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
            sending = asyncio.create_task(self._send_all(reader, send))
            leaving = asyncio.create_task(_disconnection(receive))
            try:
                await asyncio.wait([sending, leaving], return_when=asyncio.FIRST_COMPLETED)
                if sending.done():
                    with suppress(TimeoutError):  # An unfinished response closes the connection.
                        sending.result()
            finally:
                sending.cancel()
                leaving.cancel()
                self._conversation.last_used = time.monotonic()

    async def _send_all(self, reader: Reader, send: Send) -> None:
        async def write(data: bytes, *, more: bool = True) -> None:
            async with asyncio.timeout(STALL_SECONDS):
                await send({"type": "http.response.body", "body": data, "more_body": more})

        conversation, feed, job = self._conversation, self._conversation.feed, self._job
        names = {"session": conversation.session.id, "profile": conversation.profile}
        await write(frame({"type": "session", **names}))
        while True:
            is_over = feed.closed or bool(job and job.done())
            if (data := feed.take(reader)) is None:
                data = frame({"type": "snapshot", **dict(conversation.snapshot())}, feed.last_id)
            if is_over:
                if job:
                    result = job.result() if job.done() and not job.cancelled() else ABORTED
                    data += frame({"type": "done", **names, "result": plain(result)})
                await write(data, more=False)
                return
            if data:
                await write(data)
                continue
            try:
                async with asyncio.timeout(PING_SECONDS):
                    await feed.wait()
            except TimeoutError:
                await write(b": ping\n\n")


async def _disconnection(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
