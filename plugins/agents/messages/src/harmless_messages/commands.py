"""`harmless session live` and `harmless session send`."""

import asyncio

import click

from harmless_hookspecs import CommandContext, printable
from harmless_plumbing import json_option

from . import sending
from .directory import LiveSession, live_sessions


@click.command()
@json_option
@click.pass_obj
async def live(context: CommandContext, as_json: bool) -> None:
    """List the sessions that are open in any process, and what each is doing."""
    found = await asyncio.to_thread(live_sessions, context.harness)
    context.show(found, "\n".join(map(_line, found)) or "No session is open.", as_json=as_json)


@click.command()
@click.argument("session")
@click.argument("text", nargs=-1, required=True)
@json_option
@click.pass_obj
async def send(context: CommandContext, session: str, text: tuple[str, ...], as_json: bool) -> None:
    """Leave a message for a session. It starts no turn.

    SESSION is an id, the start of one, or a title.
    """
    # A model can run this command too, so even from a shell it is not the user who speaks.
    sender = context.session or "the command line"
    receipt = await asyncio.to_thread(
        sending.send, context.harness, session, " ".join(text), sender=sender
    )
    context.show(receipt, str(receipt), as_json=as_json)


def _line(session: LiveSession) -> str:
    title = " ".join(session.title.split()) or "(no title)"
    place = f"subagent of {session.parent[:8]}" if session.parent else session.project or "chat"
    return printable(f"{session.id[:8]}  {session.status:7}  {title}  ({place})")
