"""The real server on a free port, in the test's own loop."""

import asyncio
import json
import re
from contextlib import asynccontextmanager

import httpx
import pytest
from httpx_sse import aconnect_sse

from harmless_hookspecs import Reply, TextDelta
from harmless_server import hub, running
from harmless_server.settings import ServerSettings

TOKEN = "dummy-token-0123456789"


class Stream:
    def __init__(self, source):
        self._events = source.aiter_sse()
        self.heard, self.last_id = [], ""

    async def until(self, kind):
        async for sent in self._events:
            self.heard.append(event := json.loads(sent.data))
            self.last_id = sent.id
            assert sent.event == event["type"]
            if event["type"] == kind:
                return event
        raise AssertionError(f"The stream ended with no {kind}: {self.heard}")

    def of(self, kind):
        return [event for event in self.heard if event["type"] == kind]

    @property
    def text(self):
        return "".join(event["text"] for event in self.of("text_delta"))


class Served:
    token = TOKEN

    def __init__(self, kit):
        self.kit, self.said, self.stop = kit, [], asyncio.Event()
        self.harnesses = []
        self.task = self.http = None

    async def start(self, *, tokenless=False, **settings):
        self.kit.settings |= {f"server.{k}": v for k, v in ({"port": 0} | settings).items()}
        harness = self.kit.harness
        options = harness.settings(ServerSettings)
        self.task = asyncio.create_task(
            running.run(harness, options, self.stop, self.said.append, tokenless=tokenless)
        )
        await self.until(lambda: self.said or self.task.done())
        if self.task.done():
            task, self.task = self.task, None
            task.result()
        self.url = re.search(r"http://\S+", self.said[0])[0]
        self.port = int(self.url.rpartition(":")[2])
        self.http = httpx.AsyncClient(
            transport=httpx.AsyncHTTPTransport(verify=False),  # Loading the CAs is slow.
            base_url=self.url,
            headers={"authorization": f"Bearer {TOKEN}"},
            timeout=60,
        )
        return self

    async def close(self):
        self.stop.set()
        if self.task:
            await self.task
        if self.http:
            await self.http.aclose()

    @property
    def live(self):
        return {key: s for harness in self.harnesses for key, s in harness.live_sessions.items()}

    async def until(self, condition):
        async with asyncio.timeout(60):
            while not condition():
                await asyncio.sleep(0.005)

    async def get(self, path, **params):
        return (await self.http.get(f"/v1/{path}", params=params)).raise_for_status().json()

    async def post(self, path, **body):
        return await self.http.post(f"/v1/{path}", json=body)

    @asynccontextmanager
    async def chat(self, message, **body):
        body["message"] = message
        async with aconnect_sse(self.http, "POST", "/v1/chat", json=body) as source:
            assert source.response.status_code == 200, await source.response.aread()
            stream = Stream(source)
            stream.session = (await stream.until("session"))["session"]
            yield stream

    async def turn(self, message="Go on.", **body):
        async with self.chat(message, **body) as stream:
            stream.result = (await stream.until("done"))["result"]
        return stream

    @asynccontextmanager
    async def follow(self, session, last_id=""):
        path, headers = f"/v1/sessions/{session}/events", {"last-event-id": last_id}
        async with aconnect_sse(self.http, "GET", path, headers=headers) as source:
            yield Stream(source)

    def streams(self, *pieces):
        """The next reply comes piece by piece, and waits at each piece that is an event."""
        model, whole = self.kit.model, self.kit.model.stream

        async def stream(request):
            model.stream = whole
            for piece in pieces:
                if isinstance(piece, str):
                    yield TextDelta(piece)
                    await asyncio.sleep(0)
                else:
                    await piece.wait()
            yield Reply("".join(piece for piece in pieces if isinstance(piece, str)))

        model.stream = stream


@pytest.fixture
async def served(kit, monkeypatch):
    """Call `start` once the kit has its plugins and settings."""
    monkeypatch.setenv("HARMLESS_API_TOKEN", TOKEN)
    monkeypatch.setattr(hub, "TICK_SECONDS", 0.02)
    kit.enable("server", "identities", "read", "edit")
    made, opening = Served(kit), hub.open_identity

    async def open_identity(*arguments, **options):
        made.harnesses.append(harness := await opening(*arguments, **options))
        return harness

    monkeypatch.setattr(hub, "open_identity", open_identity)
    yield made
    await made.close()
