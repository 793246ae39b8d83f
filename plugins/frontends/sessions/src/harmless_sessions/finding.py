"""From what the user typed to a session."""

import asyncio
import heapq
import os
import shlex

from harmless_hookspecs import (
    CommandContext,
    ConfigError,
    Harness,
    OpenSession,
    SessionSummary,
    StoredSession,
    printable,
)

from .words import short_id


def find(context: CommandContext, reference: str | None) -> StoredSession:
    if reference is None and context.session is None:
        raise ConfigError(
            "Name a session: its id, its name or `latest`. `harmless session list` shows them."
        )
    if reference is None:
        return context.harness.read_session(context.require_session().id)
    try:
        return context.harness.read_session(reference)
    except ConfigError as error:
        from .outside import sessions  # noqa: PLC0415

        if not (reference and (theirs := sessions(context.harness, False, reference.lower()))):
            raise
        summary = theirs[0].summary
        raise ConfigError(
            f"Session {short_id(summary.id)} is {summary.program}'s, and stays as it is. "
            f"To work on a copy, which sends nothing: `harmless resume {short_id(summary.id)}`"
        ) from error


def own_sessions(harness: Harness, *, everywhere: bool) -> list[SessionSummary]:
    """All but those of subagents, newest first."""
    return [s for s in harness.stored_sessions(all_projects=everywhere) if s.parent is None]


async def resumable(harness: Harness, *, everywhere: bool) -> list[SessionSummary]:
    """With those of other programs."""
    own = await asyncio.to_thread(own_sessions, harness, everywhere=everywhere)
    if not (theirs := await harness.outside_sessions(all_projects=everywhere)):
        return own
    return list(heapq.merge(own, theirs, key=lambda summary: summary.updated_at, reverse=True))


def in_frontend(context: CommandContext) -> bool:
    """`harmless -c COMMAND` has a session too, but nothing that could show another."""
    return context.session is not None and context.session.answerer is not None


def folder_for(harness: Harness, summary: SessionSummary) -> str:
    """Where to open a session. If its folder is gone that is here, which says what can be done."""
    gone = summary.has_project and not os.path.isdir(summary.cwd)
    return str(harness.project) if gone else summary.cwd


def go_to(context: CommandContext, summary: SessionSummary, draft: str = "") -> None:
    """Have the frontend show a session, or in a shell say how to open it."""
    elsewhere = folder_for(context.harness, summary) != str(context.harness.project)
    if in_frontend(context):
        event = OpenSession(summary.id, summary.cwd if elsewhere else None, draft)
        context.require_session().emit(event)
    elif not summary.has_project:
        chat = context.harness.hint("`harmless chat`")
        context.print(f"To continue it: {chat}, then /resume {short_id(summary.id)}")
    else:
        change = f"cd {printable(shlex.quote(summary.cwd))} && " if elsewhere else ""
        resume = context.harness.hint(f"harmless --resume {short_id(summary.id)}")
        context.print(f"To continue it: {change}{resume}")
