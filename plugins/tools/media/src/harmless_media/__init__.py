"""Images, PDFs and notebooks for Harmless."""

import os
import re
from collections.abc import Sequence
from hashlib import sha256
from itertools import takewhile
from pathlib import Path
from typing import TypeGuard

from harmless_hookspecs import (
    Event,
    Message,
    MessageAdded,
    Notice,
    Option,
    ProviderError,
    Reply,
    Request,
    Retry,
    Session,
    Settings,
    StateKey,
    Tool,
    ToolResult,
    TurnEnded,
    UserMessage,
    Value,
    hookimpl,
    replace,
    when,
)
from harmless_pictures import prepare_image

from .command import attach
from .images import QUEUE, load_image
from .loading import MAGICS, SUFFIXES, kind_of
from .notebooks import notebook_edit, read_notebook
from .pdfs import MediaSettings, read_pdf

__all__ = ["prepare_image"]

Pictured = UserMessage | ToolResult
Known = dict[int, tuple[Pictured, str, Pictured]]

_KNOWN = StateKey[Known]("media.known", object, dict, "process")
"""By identity: a message, its mark and its stand-in. Providers encode each object only once."""
_NOTE = "[The provider refused the images here, so they were left out. You have not seen them.]"
_ABOUT_IMAGES = re.compile(r"image|multimodal|vision", re.IGNORECASE)


class Suspects(Value, frozen=True):
    """Messages whose images are left out on trial, after a request was refused."""

    model: str
    marks: frozenset[str]


SUSPECTS = StateKey[Suspects | None]("media.suspects", object, lambda: None, "process")
REFUSED = StateKey[dict[str, list[str]]]("media.refused.v1", dict[str, list[str]], dict)
"""For each model, the marks of the messages whose images it refused."""


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("media", MediaSettings, safe_keys=("pdf_timeout",))]


@hookimpl
def register_options() -> list[Option]:
    return [
        Option(
            "--image",
            "",
            "Attach images to the first prompt.",
            "FILE",
            ("-i",),
            many="paths",
            once=True,
            borrowed=True,
        )
    ]


@hookimpl
@when(flag="--image")
def translate_flag(values: Sequence[str]) -> dict[str, list[str]]:
    paths = (path for v in values for path in ([v] if os.path.exists(v) else v.split(",")))
    return {"media.attach": list(map(os.path.abspath, paths))}


@hookimpl
@when(setting="media.attach", child=False)
async def session_opened(session: Session) -> None:
    await attach(session, session.harness.settings(MediaSettings).attach)


@hookimpl
@when(project=True)
def register_tools() -> list[Tool]:
    return [notebook_edit]


# Last, so that another plugin can take over a format.
@hookimpl(optionalhook=True, trylast=True)
@when(magic=MAGICS)
@when(suffix=SUFFIXES)
async def render_file(
    session: Session, path: Path, head: bytes, offset: int, limit: int | None
) -> ToolResult | str | None:
    match kind_of(path, head):
        case "image":
            image, description = await load_image(session, path)
            return ToolResult(f"{description}.", (image,))
        case "PDF":
            return await read_pdf(session, path, offset, limit)
        case "notebook":
            return await read_notebook(session, path, offset, limit)
    return None


# First, so that whatever picks a model for the prompt sees its images.
@hookimpl(tryfirst=True)
@when(state=QUEUE)
def before_prompt(session: Session, message: UserMessage) -> UserMessage | None:
    if message.source == "user" and (queue := session.state(QUEUE).get()):
        return replace(message, images=(*message.images, *(item.image for item in queue)))
    return None


# Last, since a plugin that compacts builds the request afresh.
@hookimpl(trylast=True)
@when(state=[REFUSED, SUSPECTS])
def before_request(session: Session, request: Request) -> Request | None:
    """Leave out the images that a vendor refused, which would fail every later request."""
    model = str(request.model)
    marks = _suspected(session, model).union(session.state(REFUSED).get().get(model, ()))
    if not marks:
        return None
    before = session.state(_KNOWN).get()
    known: Known = {}
    messages = list(request.messages)
    for index, message in enumerate(messages):
        if _has_images(message):
            entry = before.get(id(message)) or (message, _mark(message), _stand_in(message))
            _, mark, stand_in = known[id(message)] = entry
            if mark in marks:
                messages[index] = stand_in
    session.state(_KNOWN).set(known)
    return replace(request, messages=tuple(messages))


@hookimpl(trylast=True)
def on_request_error(session: Session, request: Request, error: ProviderError) -> Retry | None:
    """Leave more images out of the next attempt, if there are any that may be at fault."""
    if error.kind != "invalid":
        return None
    # The newest go first: the rest were accepted before, and are part of the cached prefix.
    newest = list(takewhile(lambda m: not isinstance(m, Reply), reversed(request.messages)))
    marks = _marks(newest) if error.status in (None, 400, 415, 422, 500) else set()
    if not marks and _ABOUT_IMAGES.search(str(error)):
        marks = _marks(request.messages)
    if marks:
        model = str(request.model)
        session.state(SUSPECTS).set(Suspects(model, _suspected(session, model) | marks))
    return Retry() if marks else None


@hookimpl
@when(event=[MessageAdded, TurnEnded], state=[QUEUE, SUSPECTS])
def on_event(session: Session, event: Event) -> None:
    match event:
        case MessageAdded(UserMessage(images=images)) if images:
            # Only now: a prompt that a plugin turns away must not use up the queue.
            queue = session.state(QUEUE)
            queue.set(tuple(item for item in queue.get() if item.image not in images))
        case MessageAdded(Reply() as reply) if session.state(SUSPECTS).get():
            _confirm(session, reply.model)
        case TurnEnded():
            session.state(SUSPECTS).set(None)


def _confirm(session: Session, model: str) -> None:
    """A request went through without the suspects, so they were at fault."""
    if marks := _suspected(session, model):
        refused = session.state(REFUSED).get()
        session.state(REFUSED).set(refused | {model: sorted({*refused.get(model, ()), *marks})})
        session.emit(Notice(f"{model} refused an image, and goes on with a note in its place."))
    session.state(SUSPECTS).set(None)


def _suspected(session: Session, model: str) -> frozenset[str]:
    suspects = session.state(SUSPECTS).get()
    return suspects.marks if suspects and suspects.model == model else frozenset()


def _has_images(message: Message) -> TypeGuard[Pictured]:
    return isinstance(message, UserMessage | ToolResult) and bool(message.images)


def _marks(messages: Sequence[Message]) -> set[str]:
    return {_mark(message) for message in messages if _has_images(message)}


def _mark(message: Pictured) -> str:
    """Of the message and not just its images, so that a good one can be sent again alone."""
    origin = message.call_id if isinstance(message, ToolResult) else message.text
    parts = "\0".join([origin, *(image.data for image in message.images)])
    return sha256(parts.encode(errors="replace")).hexdigest()[:24]


def _stand_in(message: Pictured) -> Pictured:
    return replace(message, text=f"{message.text}\n{_NOTE}", images=())
