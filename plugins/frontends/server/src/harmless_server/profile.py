"""One identity's harness, and those of its sessions that are open."""

import asyncio
import re
import time
from contextlib import suppress

from harmless_hookspecs import (
    Attended,
    ConfigError,
    Event,
    Harness,
    OpenSession,
    Session,
    SessionSummary,
    StoredSession,
)
from harmless_plumbing import root_session

from .conversation import Conversation
from .errors import Refused
from .settings import ServerSettings

_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
_LONGEST_NAME = 100


class Profile:
    def __init__(self, name: str | None, harness: Harness) -> None:
        self.name, self.harness = name, harness
        self.conversations: dict[str, Conversation] = {}
        self._opening = asyncio.Lock()
        self._closing: dict[str, asyncio.Task[None]] = {}

    def summaries(self) -> list[SessionSummary]:
        return [summary for summary in self.harness.stored_sessions() if summary.parent is None]

    def live(self, reference: str) -> Conversation | None:
        named = (c for c in self.conversations.values() if _is_name(reference, c.session.title))
        return self.conversations.get(reference.lower()) or next(named, None)

    def stored(self, reference: str) -> StoredSession:
        """Only a session of this workspace, although the kernel would read any project's."""
        session_id: str | None = reference
        if not _ID.fullmatch(reference):
            session_id = next(
                (s.id for s in self.summaries() if _is_name(reference, s.title)), None
            )
        with suppress(ConfigError):
            found = self.harness.read_session(session_id) if session_id else None
            if found and found.summary.cwd == str(self.harness.project):
                return found
        raise Refused(404, f"There is no session {reference[:_LONGEST_NAME]!r} in this profile.")

    async def open(self, reference: str | None, *, create: bool = False) -> Conversation:
        """By id or name, or with None a new one. With `create`, so is one with an unknown name."""
        if reference is None:
            return await self._attend(await self.harness.new_session())
        if not (conversation := self.live(reference)):
            async with self._opening:
                conversation = self.live(reference) or await self._resume(reference, create)
        conversation.last_used = time.monotonic()
        return conversation

    def tend(self, settings: ServerSettings) -> list[Conversation]:
        """Do each session's periodic work, and return those that nothing is using."""
        now, idle = time.monotonic(), []
        working = {root_session(s).id for s in self.harness.live_sessions.values() if s.busy}
        for key, conversation in list(self.conversations.items()):
            if key not in self.harness.live_sessions:  # A command has closed it.
                self.release(conversation)
                continue
            conversation.session.check_inbox()
            conversation.report_status()
            if conversation.feed.readers:
                conversation.last_used = now
            elif conversation.questions.waiting:
                if now - conversation.last_used > settings.question_timeout:
                    conversation.questions.give_up()
            elif conversation.busy or key in working:
                conversation.last_used = now
            else:
                idle.append(conversation)
        return idle

    def release(self, conversation: Conversation) -> None:
        key = conversation.session.id
        del self.conversations[key]
        self._closing[key] = asyncio.create_task(conversation.close())
        self._closing[key].add_done_callback(lambda _: self._closing.pop(key))

    async def close(self) -> None:
        for conversation in list(self.conversations.values()):
            self.release(conversation)
        try:
            await asyncio.gather(*self._closing.values())
        finally:
            await self.harness.close()

    async def _resume(self, reference: str, create: bool) -> Conversation:
        try:
            summary = self.stored(reference).summary
        except Refused:
            if not create or _ID.fullmatch(reference):
                raise
            if not reference.isprintable() or not 0 < len(reference.strip()) <= _LONGEST_NAME:
                message = f"A session's name is one line of 1 to {_LONGEST_NAME} characters."
                raise Refused(400, message) from None
            session = await self.harness.new_session()
            session.title = reference.strip()
            return await self._attend(session)
        if summary.parent:
            raise Refused(409, f"That session is a subagent's. Open {summary.parent} instead.")
        if closing := self._closing.get(summary.id):
            await asyncio.wait([closing])
        return await self._attend(await self.harness.resume_session(summary.id))

    async def _attend(self, session: Session) -> Conversation:
        conversation = self._adopt(session)
        await conversation.learn_model()
        return conversation

    def _adopt(self, session: Session) -> Conversation:
        if session.id not in self.conversations:
            self.conversations[session.id] = Conversation(session, self.name)
            session.subscribe(self._hear)
            session.emit(Attended())
        return self.conversations[session.id]

    def _hear(self, _: Session, event: Event) -> None:
        """A session that a command opened is ours to close, even if no client goes to it."""
        if isinstance(event, OpenSession):
            session = self.harness.live_sessions.get(event.session_id or "")
            if session and not session.parent and session.id not in self._closing:
                self._adopt(session).look_up_model()


def _is_name(reference: str, title: str) -> bool:
    return bool(title) and title.casefold() == reference.strip().casefold()
