"""The sessions of every project, and what can be done to them."""

import asyncio
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import cast

from harmless_hookspecs import (
    HarmlessError,
    Harness,
    Message,
    OpenSession,
    Session,
    SessionSummary,
    Turn,
    Value,
    live_status,
    replace,
)
from harmless_plumbing import harness_in

from .hooks import View


class History(Value, frozen=True):
    transcript: tuple[Message, ...]
    turns: tuple[Turn, ...]
    folder: Path | None = None

    def log_size(self) -> int:
        """The log only grows, so this tells cheaply whether there is more."""
        try:
            return (self.folder / "messages.jsonl").stat().st_size if self.folder else 0
        except OSError:
            return 0


class Library:
    def __init__(self, harnesses: Sequence[Harness]) -> None:
        self._harnesses = harnesses
        self.home = harnesses[0]

    def live(self, session_id: str) -> Session | None:
        """The session, if this process has it open."""
        return next(filter(None, (h.live_sessions.get(session_id) for h in self._harnesses)), None)

    async def views(self) -> dict[str, View]:
        """Other plugins' screens."""
        try:
            views = await self.home.hooks.merge(
                "register_dashboard_views", object, harness=self.home
            )
        except HarmlessError:  # This plugin is disabled, and a frontend uses it as a library.
            return {}
        return cast(dict[str, View], views)

    def statuses(self) -> Mapping[str, str]:
        return live_status(self.home)

    def is_elsewhere(self, session_id: str) -> bool:
        return self.live(session_id) is None and session_id in self.statuses()

    async def summaries(self) -> list[SessionSummary]:
        """Newest first, without children."""
        stored = await asyncio.to_thread(self.home.stored_sessions, all_projects=True)
        found = {summary.id: summary for summary in stored if summary.parent is None}
        unsaved = []
        for session in (s for h in self._harnesses for s in h.live_sessions.values()):
            if saved := found.get(session.id):
                title = session.title or saved.title
                found[session.id] = replace(saved, title=title, usage=session.usage)
            elif session.parent is None:
                unsaved.append(summary_of(session))
        return [*unsaved, *found.values()]

    async def history(self, session_id: str) -> History:
        if session := self.live(session_id):
            return History(tuple(session.transcript), tuple(session.turns), session.folder)
        stored = await asyncio.to_thread(self.home.read_session, session_id)
        return History(stored.transcript, stored.turns, stored.folder)

    def rename(self, summary: SessionSummary, title: str) -> None:
        session = self.live(summary.id)
        (session.harness if session else self.home).rename_session(summary.id, title)

    async def rewind(self, summary: SessionSummary, before: str) -> None:
        if session := self.live(summary.id):
            session.rewind(before)
            return
        async with harness_in(_project_of(summary), *self._harnesses) as harness:
            session = await harness.resume_session(summary.id)
            try:
                session.rewind(before)
            finally:
                await session.close()

    async def fork(self, summary: SessionSummary, before: str | None = None) -> str:
        """The id of the copy, which is left closed for the frontend to open."""
        async with harness_in(_project_of(summary), *self._harnesses) as harness:
            fork = await harness.fork_session(summary.id, before)
            await fork.close()
            return fork.id


def summary_of(session: Session) -> SessionSummary:
    return SessionSummary(
        session.id,
        str(session.harness.project),
        session.title or next((turn.prompt for turn in session.turns), ""),
        updated_at=datetime.now(UTC).isoformat(),
        usage=session.usage,
        has_project=session.harness.has_project,
    )


def opening(beside: SessionSummary, session_id: str | None, draft: str = "") -> OpenSession:
    """A request to show a session of the same project as `beside`."""
    return OpenSession(session_id, str(_project_of(beside)), draft)


def _project_of(summary: SessionSummary) -> Path:
    project = Path(summary.cwd)
    if summary.has_project and not project.is_dir():
        raise HarmlessError(f"The project {project} is gone. The transcript can still be read.")
    return project
