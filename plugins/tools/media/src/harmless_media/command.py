"""The `/image` command."""

import os
from collections.abc import Sequence

import click

from harmless_hookspecs import (
    CommandContext,
    ConfigError,
    HarmlessError,
    Notice,
    Session,
    ToolError,
    printable,
)
from harmless_plumbing import json_option
from harmless_read import not_found

from .images import QUEUE, Attachment, load_image

_MOST_QUEUED = 8


@click.command()
@click.argument("paths", nargs=-1)
@click.option("--clear", is_flag=True, help="Drop the images that are waiting.")
@json_option
@click.pass_obj
async def image(
    context: CommandContext, paths: tuple[str, ...], clear: bool, as_json: bool
) -> None:
    """Attach images to your next prompt, or list those that are waiting."""
    if context.session is None or (paths and not context.typed):
        raise ConfigError(
            "An image waits only in an open session. Type /image PATH in one, or name the file "
            "in your prompt for the model to read."
        )
    session = context.session
    if len(paths) > 1 and os.path.isfile(session.cwd / os.path.expanduser(" ".join(paths))):
        paths = (" ".join(paths),)
    queue = await attach(session, paths, clear=clear)
    lines = [f"  {printable(item.path)} ({item.description})" for item in queue]
    context.show(
        [{"path": item.path, "description": item.description} for item in queue],
        "\n".join(["With your next prompt:", *lines]) if queue else "No image is waiting.",
        as_json=as_json,
    )


async def attach(
    session: Session, paths: Sequence[str], *, clear: bool = False
) -> tuple[Attachment, ...]:
    """Returns all that now wait."""
    kept = () if clear else session.state(QUEUE).get()
    if len(kept) + len(paths) > _MOST_QUEUED:
        raise HarmlessError(f"A prompt takes at most {_MOST_QUEUED} images. See /image --clear.")
    added = [await _attachment(session, name) for name in paths]
    queue = tuple({item.path: item for item in (*kept, *added)}.values())
    model = await session.model() if added else None
    session.state(QUEUE).set(queue)
    if model and model.info.vision is False:
        session.emit(Notice(f"{model} cannot see images. Choose one that can with /model."))
    return queue


async def _attachment(session: Session, name: str) -> Attachment:
    path = session.resolve(name)
    if session.harness.has_project and not await session.files.may_read(path):
        raise HarmlessError(f"A permission rule guards {name}, so nothing was attached.")
    try:
        picture, description = await load_image(session, path)
    except (FileNotFoundError, NotADirectoryError):
        raise await not_found(session, name) from None
    except (OSError, ToolError) as error:
        reason = getattr(error, "strerror", None) or error
        raise HarmlessError(f"{name} cannot be attached: {reason}") from None
    shown = path.relative_to(session.cwd) if path.is_relative_to(session.cwd) else path
    return Attachment(str(shown), description, picture)
