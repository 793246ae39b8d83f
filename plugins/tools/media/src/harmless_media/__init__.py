"""Images, PDFs and notebooks for Harmless."""

from pathlib import Path

from harmless_hookspecs import (
    Event,
    MessageAdded,
    ProviderError,
    Reply,
    Request,
    Retry,
    Session,
    Settings,
    Tool,
    ToolResult,
    TurnEnded,
    UserMessage,
    hookimpl,
    replace,
    when,
)

from .images import QUEUE, load_image, prepare_image
from .loading import kind_of
from .notebooks import notebook_edit, read_notebook
from .pdfs import MediaSettings, read_pdf
from .refusals import REFUSED, SUSPECTS, confirm, suspect_images, without_refused

__all__ = ["prepare_image"]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("media", MediaSettings, safe_keys=("pdf_timeout",))]


@hookimpl
@when(project=True)
def register_tools() -> list[Tool]:
    return [notebook_edit]


# Last, so that another plugin can take over a format.
@hookimpl(optionalhook=True, trylast=True)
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
    return without_refused(session, request)


@hookimpl(trylast=True)
def on_request_error(session: Session, request: Request, error: ProviderError) -> Retry | None:
    return Retry() if error.kind == "invalid" and suspect_images(session, request, error) else None


@hookimpl
@when(event=[MessageAdded, TurnEnded], state=[QUEUE, SUSPECTS])
def on_event(session: Session, event: Event) -> None:
    match event:
        case MessageAdded(UserMessage(images=images)) if images:
            # Only now: a prompt that a plugin turns away must not use up the queue.
            queue = session.state(QUEUE)
            queue.set(tuple(item for item in queue.get() if item.image not in images))
        case MessageAdded(Reply() as reply) if session.state(SUSPECTS).get():
            confirm(session, reply.model)
        case TurnEnded():
            session.state(SUSPECTS).set(None)
