"""The routes that drive a session, and sending its events to one client."""

import asyncio
import time
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Header, Request, Response
from starlette.types import Receive, Scope, Send

from harmless_hookspecs import ConfigError, HarmlessError, Harness, TurnResult

from .conversation import ABORTED, Conversation, Job
from .feed import Reader, frame
from .hub import Hub, Profile
from .listing import Chosen
from .models import Aborted, Answer, Chat, Json, Refused, Status, Text, plain
from .slash import is_command, run_command

router = APIRouter(prefix="/v1")

_EVENTS: dict[int | str, dict[str, Any]] = {200: {"content": {"text/event-stream": {}}}}
PING_SECONDS = 15.0
STALL_SECONDS = 60.0

_HEADERS = [(b"content-type", b"text/event-stream"), (b"x-accel-buffering", b"no")]


@router.post("/chat", response_class=Response, responses={**_EVENTS, 202: {"model": Status}})
async def chat(
    request: Request, body: Chat, profile: str | None = None, prefer: Annotated[str, Header()] = ""
) -> Response:
    hub: Hub = request.app.state.hub
    chosen = await hub.profile(body.profile or profile)
    # What can be refused is refused before a session is made for it.
    command = await is_command(body.message, chosen.harness, hub.settings)
    model = await _chosen_model(chosen.harness, body)
    conversation = await chosen.open(body.session or None, create=True)
    session = conversation.session
    if model and not conversation.in_turn and model != conversation.status().model:
        await session.use(model)
    if not command:
        await session.model()  # With none set up, the client is told while it still has the text.
    if conversation.in_turn and not command:
        raise Refused(409, "A turn is running in this session. Steer it, abort it, or wait.")
    # A session's first client also hears the warnings that it opened with.
    position = conversation.feed.position if conversation.has_worked else 0
    work = (run_command if command else _prompt)(conversation, body.message)
    job = conversation.start(work, is_command=command)
    if "respond-async" in prefer:
        return Json(conversation.status(), 202)
    return EventStream(conversation, position, job)


@router.get("/sessions/{id}/events", response_class=Response, responses=_EVENTS)
async def events(
    profile: Chosen, id: str, after: str = "", last_event_id: Annotated[str, Header()] = ""
) -> Response:
    conversation = await profile.open(id)
    return EventStream(conversation, conversation.feed.position_of(last_event_id or after))


@router.post("/sessions/{id}/answer")
async def answer(profile: Chosen, id: str, body: Answer) -> Status:
    if not (conversation := _if_open(profile, id)):
        raise Refused(409, "No question is waiting in this session.")
    conversation.questions.answer(body.id, body.choice, body.text)
    return conversation.status()


@router.post("/sessions/{id}/steer", status_code=202)
async def steer(profile: Chosen, id: str, body: Text) -> Status:
    conversation = await profile.open(id)
    await conversation.session.steer(body.message)
    return conversation.status()


@router.post("/sessions/{id}/abort")
async def abort(profile: Chosen, id: str) -> Aborted:
    conversation = _if_open(profile, id)
    was_busy = bool(conversation and conversation.busy)
    if conversation:
        conversation.abort()
    return Aborted(aborted=was_busy)


async def _chosen_model(harness: Harness, body: Chat) -> str | None:
    """A provider alone means what `--model CONNECTION` does, or else the default if it is there."""
    if not (reference := "/".join(filter(None, (body.provider, body.model)))):
        return None
    try:
        return str(await harness.find_model(reference))
    except ConfigError as error:
        if body.model or body.provider not in await harness.connections():
            raise
        with suppress(HarmlessError):
            if (default := await harness.find_model()).connection == body.provider:
                return str(default)
        raise Refused(400, f"Send `model` too, one of those in GET /v1/models. {error}") from None


async def _prompt(conversation: Conversation, text: str) -> TurnResult:
    session, before = conversation.session, len(conversation.session.transcript)
    result = await session.prompt(text)
    if len(session.transcript) == before:
        conversation.aside({"type": "prompt_discarded", "text": session.harness.scrub(text)})
    return result


def _if_open(profile: Profile, reference: str) -> Conversation | None:
    """None for a session that is only stored, and 404 for one that does not exist."""
    return profile.live(reference) or profile.conversations.get(
        profile.stored(reference).summary.id
    )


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
