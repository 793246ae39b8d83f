"""Reading recent sessions, and filing what the model proposes."""

import os
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from harmless_hookspecs import (
    HarmlessError,
    Harness,
    LimitReached,
    MemoryScope,
    Session,
    SessionSummary,
    Spend,
    printable,
)
from harmless_memory import Notebook, masked
from harmless_plumbing import known_cost
from harmless_skills import skill_names

from .excerpts import batches, unread_turns
from .ledger import Ledger, Proposal
from .lessons import Lessons, draw_lessons

_LARGEST_BATCH = 120_000
_SMALLEST_WINDOW = 8000


def recent_sessions(harness: Harness, days: int, *, everywhere: bool) -> list[SessionSummary]:
    """Those with turns that have not been read, newest first."""
    since = datetime.now(UTC) - timedelta(days)
    read, found = set(Ledger(harness).read().turns), []
    for summary in harness.stored_sessions(all_projects=everywhere):
        if summary.parent or datetime.fromisoformat(summary.updated_at) < since:
            continue
        try:
            if unread_turns(harness.read_session(summary.id), read, harness.scrub):
                found.append(summary)
        except HarmlessError as error:
            harness.warn(str(error))
    return found


class Reflection:
    """One run, whose sessions share a budget. `payer` is the session in which it was asked for."""

    def __init__(self, harness: Harness, say: Callable[[str], None], payer: Session | None) -> None:
        self._harness, self._say, self._payer = harness, say, payer
        self._ledger = Ledger(harness)
        self.read: list[str] = []
        self.failed: dict[str, str] = {}
        self.spending: list[Spend] = []

    @property
    def cost(self) -> float:
        return known_cost(self.spending)

    async def run(self, sessions: list[SessionSummary]) -> None:
        """Oldest first. A session that fails stays unread."""
        with self._ledger.alone("reading sessions"):
            for summary in reversed(sessions):
                self._say(printable(f"Reading {summary.id[:8]}  {summary.title}"))
                try:
                    await self._visit(summary)
                except HarmlessError as error:
                    problem = printable(self._harness.scrub(str(error)))
                    # Every later session would end the same way.
                    if isinstance(error, LimitReached):
                        raise LimitReached(f"{problem} What was proposed so far is kept.") from None
                    self.failed[summary.id] = problem
                    self._say(f"  {problem} It stays unread.")
                else:
                    self.read.append(summary.id)

    async def _visit(self, summary: SessionSummary) -> None:
        """In the session's own project, for its connections, memory and skills."""
        budget = self._harness.restrictions().setting("budget")
        left = None if budget is None else {"budget": max(budget - self.cost, 0)}
        async with await self._harness.reopen(Path(summary.cwd), settings=left) as own:
            session = await own.new_session(background=True)
            try:
                # Its text goes only where it has been, unless the user has just named a model.
                if summary.model and self._harness.source_of("model") != "flag":
                    await session.use(summary.model)
                await self._study(session, summary)
            finally:
                self.spending += session.spending

    async def _study(self, session: Session, summary: SessionSummary) -> None:
        own, ledger = session.harness, self._ledger
        directory = summary.cwd if summary.has_project else None
        window = (await session.model()).info.context_window or _SMALLEST_WINDOW
        # At about three characters a token, a third of the window.
        size = min(window, _LARGEST_BATCH)
        unread = unread_turns(own.read_session(summary.id), set(ledger.read().turns), own.scrub)
        notes = await (await Notebook.of(own)).notes()
        skills = await skill_names(own)
        for batch in batches(unread, size):
            waiting = [
                each
                for each in ledger.read().proposals
                if each.scope == "global" or each.directory == directory
            ]
            facts = [each.text for each in waiting if each.kind == "memory"]
            facts += [note.body or note.title for note in notes]
            names = [*(each.name for each in waiting if each.name), *skills]
            known = "\n".join([f"Skills: {', '.join(names)}"[: size // 8], *facts])[: size // 3]
            lessons = await self._draw(session, list(batch.values()), own.scrub(known))
            taken = {_gist(text) for text in (*facts, *names)}
            ledger.add(batch, _proposals(own, lessons, summary.id, directory, taken))

    async def _draw(self, session: Session, turns: list[str], known: str) -> Lessons:
        if self._payer is None:
            return await draw_lessons(session, turns, known)
        self._payer.check_budget()
        start = len(session.spending)
        try:
            return await draw_lessons(session, turns, known)
        finally:
            for spend in session.spending[start:]:
                await self._payer.charge(spend)


def _proposals(
    own: Harness, lessons: Lessons, session_id: str, directory: str | None, taken: set[str]
) -> Iterator[Proposal]:
    def clean(text: str) -> str:
        return masked(own, text)

    def is_new(text: str) -> bool:
        new = _gist(text) not in taken
        taken.add(_gist(text))
        return new

    def proposal(scope: MemoryScope, **fields: Any) -> Proposal:
        new_id, scope = os.urandom(3).hex(), scope if directory else "global"
        return Proposal(id=new_id, scope=scope, session=session_id, directory=directory, **fields)

    for fact in lessons.memories:
        if is_new(text := clean(fact.text)):
            yield proposal(fact.scope, kind="memory", text=text, tags=tuple(map(clean, fact.tags)))
    for skill in lessons.skills:
        if is_new(skill.name):
            steps, use = clean(skill.steps), " ".join(clean(skill.description).split())
            yield proposal(skill.scope, kind="skill", text=steps, name=skill.name, description=use)


def _gist(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".")
