"""`session list` and `session search`."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import click

from harmless_hookspecs import (
    CommandContext,
    ConfigError,
    HarmlessError,
    Harness,
    LiveStatus,
    Reply,
    SessionSummary,
    StoredSession,
    Value,
    one_line,
)
from harmless_plumbing import Shown, Verb

from .exporting import call_line, learn_secrets, speaker
from .finding import own_sessions, resumable
from .status import live_status
from .words import age, place, short_id, title_of

_ROWS = 20
_EXCERPTS = 3
_MARGIN = 30
_LONGEST_QUERY = 1000

everywhere_option = click.option("--all", "everywhere", is_flag=True, help="Of every project.")


class Excerpt(Value, frozen=True):
    turn: int
    speaker: str
    text: str


@click.command("list", cls=Verb)
@everywhere_option
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(0),
    metavar="N",
    help=f"At most N, or all with 0. The default is {_ROWS}, and all with --json.",
)
async def list_sessions(
    context: CommandContext, everywhere: bool, limit: int | None, as_json: bool
) -> None:
    """List this project's sessions, newest first, with those of Claude Code and Codex."""
    every = await resumable(context.harness, everywhere=everywhere)
    shown = every[: _ROWS if limit is None and not as_json else limit or None]
    live = live_status(context.harness)
    if as_json:
        context.show([_record(s) | {"status": live.get(s.id)} for s in shown], "", as_json=True)
    elif not shown:
        hint = "." if everywhere else " in this project. --all lists every project's."
        context.print(f"There are no sessions{hint}")
    else:
        lines = list(_table(context, shown, live, everywhere))
        if rest := len(every) - len(shown):
            lines.append(f"And {rest:,} more. --limit 0 lists them all.")
        context.print("\n".join(lines))


@click.command(cls=Verb)
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
@everywhere_option
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(0),
    default=5,
    metavar="N",
    help="At most N sessions, or all with 0. The default is 5.",
)
async def search(
    context: CommandContext, words: tuple[str, ...], everywhere: bool, limit: int
) -> Shown:
    """Find text in titles and transcripts, in any letter case."""
    query = " ".join(" ".join(words).split())
    if not 0 < len(query) <= _LONGEST_QUERY:
        raise ConfigError(f"Give 1 to {_LONGEST_QUERY:,} characters to search for.")
    pattern = re.compile(r"\s+".join(map(re.escape, query.split())), re.IGNORECASE)
    await learn_secrets(context.harness)
    matches = islice(_matches(context.harness, pattern, everywhere), limit + 1 if limit else None)
    found = await asyncio.to_thread(lambda: list(matches))
    shown, lines = found[: limit or None], []
    for summary, excerpts in shown:
        where = f"  {place(summary)}" if everywhere else ""
        lines.append(
            f"{short_id(summary.id)}  {age(summary.updated_at)}  {title_of(summary, 60)}{where}"
        )
        lines += [f"  {e.turn}. {e.speaker}: {e.text}" for e in excerpts]
    if len(found) > len(shown):
        lines.append("Older sessions match too. --limit 0 shows them all.")
    scope = "" if everywhere else " in this project. --all searches every project"
    return Shown(
        [_record(summary) | {"excerpts": excerpts} for summary, excerpts in shown],
        "\n".join(lines) or f"No session mentions {one_line(query, 60)!r}{scope}.",
    )


def _record(summary: SessionSummary) -> dict[str, Any]:
    names = "id", "title", "has_project", "model", "created_at", "updated_at", "turns"
    record = {name: getattr(summary, name) for name in (*names, "usage")}
    return record | {"project": summary.cwd, "program": summary.program or None}


def _table(
    context: CommandContext,
    summaries: Sequence[SessionSummary],
    live: dict[str, LiveStatus],
    everywhere: bool,
) -> Iterator[str]:
    current = context.session.id if context.session else None
    width = max(len(short_id(s.id)) for s in summaries)
    yield f"{'ID':<{width}}  UPDATED     TURNS  STATUS   TITLE{' (PROJECT)' * everywhere}"
    for s in summaries:
        status = "current" if s.id == current else live.get(s.id, "")
        title = f"{title_of(s, 40)} ({place(s)})" if everywhere else title_of(s, 60)
        state = f"{'in ' + s.program:<14}" if s.program else f"{s.turns:>5}  {status:<7}"
        yield f"{short_id(s.id):<{width}}  {age(s.updated_at):<10}  {state}  {title}"


def _matches(
    harness: Harness, pattern: re.Pattern[str], everywhere: bool
) -> Iterator[tuple[SessionSummary, list[Excerpt]]]:
    for summary in own_sessions(harness, everywhere=everywhere):
        # It may have been deleted since it was listed.
        with suppress(OSError, HarmlessError):
            stored = harness.read_session(summary.id)
            excerpts = list(islice(_excerpts(harness, stored, pattern), _EXCERPTS))
            if excerpts or pattern.search(summary.title):
                yield stored.summary, excerpts


def _excerpts(
    harness: Harness, stored: StoredSession, pattern: re.Pattern[str]
) -> Iterator[Excerpt]:
    for index, message in enumerate(stored.transcript):
        calls = map(call_line, message.calls) if isinstance(message, Reply) else ()
        text = harness.scrub("\n".join([message.text, *calls]))
        if hit := pattern.search(text):
            start, end = max(hit.start() - _MARGIN, 0), hit.end() + _MARGIN
            around = "..." * (start > 0) + one_line(text[start:end]) + "..." * (end < len(text))
            turn = sum(turn.start <= index for turn in stored.turns)
            yield Excerpt(turn, speaker(message), around)
