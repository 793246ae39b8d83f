"""`/resume`."""

import sys
from contextlib import suppress
from functools import partial
from typing import TextIO

import click

from harmless_core import find_frontend
from harmless_hookspecs import (
    Choice,
    CommandContext,
    ConfigError,
    HarmlessError,
    Launch,
    LiveStatus,
    Question,
    SessionSummary,
    counted,
    printable,
)
from harmless_plumbing import harness_in

from .finding import folder_for, go_to, in_frontend, resumable
from .listing import everywhere_option
from .status import live_status
from .words import age, place, short_id, title_of

_MOST_OFFERED = 1000


@click.command()
@click.argument("words", nargs=-1, metavar="[SESSION]")
@everywhere_option
@click.pass_obj
async def resume(context: CommandContext, words: tuple[str, ...], everywhere: bool) -> int:
    """Go to a stored session: pick one, or give its id, its name or `latest`."""
    chosen = await _choose(context, " ".join(words), everywhere)
    if chosen and context.terminal:
        return await _start_frontend(context, chosen, context.terminal)
    if chosen:
        go_to(context, chosen)
    return 0


async def _start_frontend(context: CommandContext, chosen: SessionSummary, terminal: TextIO) -> int:
    async with harness_in(folder_for(context.harness, chosen), context.harness) as harness:
        if frontend := await find_frontend(harness, "interactive"):
            opener = partial(harness.resume_session, chosen.id)
            launch = Launch(harness, opener, None, terminal, sys.__stderr__ or terminal)
            return await frontend.run(launch)
    go_to(context, chosen)
    return 0


async def _choose(
    context: CommandContext, reference: str, everywhere: bool
) -> SessionSummary | None:
    harness = context.harness
    if reference and reference.lower() != "latest":
        with suppress(ConfigError):
            return harness.read_session(reference).summary
        session = await harness.resume_session(reference)  # It may be another program's.
        return SessionSummary(session.id, str(harness.project))
    current = context.session.id if context.session else None
    every = await resumable(harness, everywhere=everywhere)
    others = [
        each
        for each in every
        if each.id != current and not (reference and (each.background or each.program))
    ]
    if not others:
        hint = "." if everywhere else " in this project. --all offers every project's."
        raise HarmlessError(f"There is no session to resume{hint}")
    return others[0] if reference else await _pick(context, others, everywhere)


async def _pick(
    context: CommandContext, summaries: list[SessionSummary], everywhere: bool
) -> SessionSummary | None:
    offered = {summary.id: summary for summary in summaries[:_MOST_OFFERED]}
    live = live_status(context.harness)
    choices = tuple(_choice(s, live.get(s.id), everywhere) for s in offered.values())
    text = "Resume which session?"
    if len(summaries) > len(offered):
        text += f" These are the newest {len(offered):,}; `/session search` finds the rest."
    answer = await context.ask(Question(text, choices, person_only=True, default=choices[0].key))
    if answer.choice is None and not in_frontend(context):
        raise ConfigError("No session was picked. Give its id, its name or `latest`.")
    return offered[answer.choice.key] if answer.choice else None


def _choice(summary: SessionSummary, status: LiveStatus | None, everywhere: bool) -> Choice:
    remarks = [
        age(summary.updated_at),
        f"in {summary.program}" if summary.program else counted(summary.turns, "turn"),
        status and f"open, {status}",
        place(summary) if everywhere else "",
    ]
    heading = "  ".join(filter(None, [short_id(summary.id), summary.model]))
    return Choice(
        summary.id,
        title_of(summary, 60),
        note=", ".join(filter(None, remarks)),
        detail=printable(f"{heading}\n> {summary.last_prompt}\n\n{summary.last_reply}".rstrip()),
    )
