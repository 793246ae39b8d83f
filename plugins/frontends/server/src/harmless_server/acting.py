"""The routes that drive a session."""

from contextlib import suppress

from starlette.requests import Request
from starlette.responses import Response

from harmless_hookspecs import ConfigError, HarmlessError, Harness, TurnResult

from .bodies import Chat, Reply, Text, read_body
from .conversation import Conversation
from .errors import Refused, json_response
from .hub import Hub
from .listing import profile_of
from .slash import is_command, run_command
from .streaming import EventStream


async def chat(request: Request) -> Response:
    hub: Hub = request.app.state.hub
    body = await read_body(request, Chat)
    profile = await hub.profile(body.profile or request.query_params.get("profile"))
    # What can be refused is refused before a session is made for it.
    command = await is_command(body.message, profile.harness, hub.settings)
    model = await _chosen_model(profile.harness, body)
    conversation = await profile.open(body.session or None, create=True)
    session = conversation.session
    if model and not conversation.in_turn and model != conversation.status()["model"]:
        await session.use(model)
    if not command:
        await session.model()  # With none set up, the client is told while it still has the text.
    if conversation.in_turn and not command:
        raise Refused(409, "A turn is running in this session. Steer it, abort it, or wait.")
    # A session's first client also hears the warnings that it opened with.
    position = conversation.feed.position if conversation.has_worked else 0
    work = (run_command if command else _prompt)(conversation, body.message)
    job = conversation.start(work, is_command=command)
    if "respond-async" in request.headers.get("prefer", ""):
        return json_response(conversation.status(), 202)
    return EventStream(conversation, position, job)


async def events(request: Request) -> Response:
    conversation = await (await profile_of(request)).open(request.path_params["id"])
    last_id = request.headers.get("last-event-id") or request.query_params.get("after", "")
    return EventStream(conversation, conversation.feed.position_of(last_id))


async def answer(request: Request) -> Response:
    body = await read_body(request, Reply)
    if not (conversation := await _if_open(request)):
        raise Refused(409, "No question is waiting in this session.")
    conversation.questions.answer(body.id, body.choice, body.text)
    return json_response(conversation.status())


async def steer(request: Request) -> Response:
    body = await read_body(request, Text)
    conversation = await (await profile_of(request)).open(request.path_params["id"])
    await conversation.session.steer(body.message)
    return json_response(conversation.status(), 202)


async def abort(request: Request) -> Response:
    conversation = await _if_open(request)
    was_busy = bool(conversation and conversation.busy)
    if conversation:
        conversation.abort()
    return json_response({"aborted": was_busy})


async def _chosen_model(harness: Harness, body: Chat) -> str | None:
    """A provider alone means what `--model CONNECTION` does, or else the default if it is there."""
    if not body.reference:
        return None
    try:
        return str(await harness.find_model(body.reference))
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


async def _if_open(request: Request) -> Conversation | None:
    """None for a session that is only stored, and 404 for one that does not exist."""
    profile, reference = await profile_of(request), request.path_params["id"]
    return profile.live(reference) or profile.conversations.get(
        profile.stored(reference).summary.id
    )
