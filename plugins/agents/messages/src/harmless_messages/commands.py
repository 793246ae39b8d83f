"""`harmless session live` and `harmless session send`."""

import asyncio

import click

from harmless_hookspecs import CommandContext, printable
from harmless_plumbing import Shown, Verb

from . import sending
from .sending import LiveSession, live_sessions


@click.command(cls=Verb)
async def live(context: CommandContext) -> Shown:
    """List the sessions that are open in any process, and what each is doing."""
    found = await asyncio.to_thread(live_sessions, context.harness)
    return Shown(found, "\n".join(map(_line, found)) or "No session is open.")


@click.command(cls=Verb)
@click.argument("text", nargs=-1, required=True)
async def send(context: CommandContext, session: str, text: tuple[str, ...]) -> Shown:
    """Leave a message for a session. It starts no turn.

    SESSION is an id, the start of one, or a title.
    """
    # A model can run this command too, so even from a shell it is not the user who speaks.
    sender = context.session or "the command line"
    receipt = await asyncio.to_thread(
        sending.send, context.harness, session, " ".join(text), sender=sender
    )
    return Shown(receipt, str(receipt))


def _line(session: LiveSession) -> str:
    title = " ".join(session.title.split()) or "(no title)"
    place = f"subagent of {session.parent[:8]}" if session.parent else session.project or "chat"
    return printable(f"{session.id[:8]}  {session.status:7}  {title}  ({place})")
