"""Images, PDFs and notebooks for Harmless."""

from pathlib import Path
from typing import Annotated

from harmless_edit import declare, perform, preview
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
    tool,
    when,
)

from .cells import read_notebook
from .editing import replace_cell
from .images import prepare_image
from .kinds import kind_of
from .pdfs import read_pdf
from .refusals import confirm, suspect_images, without_refused
from .state import QUEUE, REFUSED, SUSPECTS, MediaSettings
from .viewing import read_image

__all__ = ["prepare_image"]


async def _preview(session: Session, path: str, cell: str | int, source: str) -> str:
    return await preview(session, [path], lambda draft: replace_cell(draft, path, cell, source))


@tool(effects=lambda session, path: declare(session, [path]), preview=_preview)
async def notebook_edit(
    session: Session,
    path: str,
    cell: Annotated[str | int, "The cell's id, or its index from 0, as read_file shows them"],
    source: str,
) -> ToolResult:
    """Replace the source of one cell in an existing .ipynb file, and clear its outputs."""
    return await perform(session, lambda draft: replace_cell(draft, path, cell, source))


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
            return await read_image(session, path)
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
    if not (session.state(REFUSED).get() or session.state(SUSPECTS).get()):
        return None
    return without_refused(session, request)


@hookimpl(trylast=True)
def on_request_error(session: Session, request: Request, error: ProviderError) -> Retry | None:
    if error.kind != "invalid":
        return None
    return Retry() if suspect_images(session, request, error) else None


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
