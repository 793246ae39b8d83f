"""`harmless dashboard`"""

import asyncio
import sys
from typing import TextIO

import click

from harmless_core import find_frontend
from harmless_hookspecs import (
    Attended,
    CommandContext,
    ConfigError,
    Event,
    Harness,
    Launch,
    OpenSession,
    Session,
)
from harmless_plumbing import Verb, harness_in

from .terminal import NO_TERMINAL, browse


@click.command(cls=Verb)
@click.option("--view", metavar="NAME[:SUBJECT]", help="Show a plugin's screen, such as fleet.")
async def dashboard(context: CommandContext, session: str | None, view: str | None) -> int:
    """Browse all sessions full-screen, or the transcript of SESSION."""
    if context.terminal is None:
        raise ConfigError(NO_TERMINAL)
    harness = context.harness
    start = harness.read_session(session).summary if session else context.session
    chosen = await browse([harness], start, transcript=start is not None, view=view)
    if chosen is None:
        return 0
    async with harness_in(chosen.project or harness.project, harness) as own:
        return await _hand_over(own, chosen, context.terminal)


async def _hand_over(harness: Harness, chosen: OpenSession, terminal: TextIO) -> int:
    if not (frontend := await find_frontend(harness, "interactive")):
        which = f"--resume {chosen.session_id} " if chosen.session_id else ""
        raise ConfigError(
            "No interactive frontend is installed. "
            f'In {harness.project}, run `harmless {which}-p "PROMPT"`.'
        )

    async def open_session() -> Session:
        if chosen.session_id is None:
            return await harness.new_session()
        session = await harness.resume_session(chosen.session_id)
        if chosen.draft:
            _draft_once_attended(session, chosen)
        return session

    launch = Launch(harness, open_session, None, terminal, sys.__stderr__ or terminal)
    return await frontend.run(launch)


def _draft_once_attended(session: Session, chosen: OpenSession) -> None:
    def hear(_: Session, event: Event) -> None:
        if isinstance(event, Attended):
            stop()
            asyncio.get_running_loop().call_soon(session.emit, chosen)

    stop = session.subscribe(hear)
