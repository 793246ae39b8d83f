"""The profiles that are open, their sessions, and closing those that nobody uses."""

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
    did_you_mean,
)
from harmless_identities import current_identity, list_identities, open_identity
from harmless_plumbing import root_session, secret_variable

from .conversation import Conversation
from .models import Refused
from .settings import TOKEN_VARIABLE, ServerSettings

_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
_LONGEST_NAME = 100
TICK_SECONDS = 1.0
# A client needs a moment between the request that opens a session and the one that uses it.
GRACE_SECONDS = 2.0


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


class Hub:
    def __init__(self, harness: Harness, settings: ServerSettings) -> None:
        self.harness, self.settings = harness, settings
        self.default = current_identity(harness)
        self.closing = False
        self._profiles: dict[str | None, Profile] = {}
        self._opening = asyncio.Lock()

    async def profile(self, name: str | None) -> Profile:
        name = name or self.default
        if name not in self._profiles:
            async with self._opening:
                if name not in self._profiles and not self.closing:
                    self._profiles[name] = await self._open(name)
        if self.closing:
            raise Refused(503, "The server is shutting down.")
        return self._profiles[name]

    async def tend(self) -> None:
        while True:
            await asyncio.sleep(TICK_SECONDS)
            try:
                self._sweep()
            except Exception as error:
                self.harness.hooks.explain(error)  # For the log: no client waits for this.

    async def close(self) -> None:
        self.closing = True
        async with self._opening:
            await asyncio.gather(*(profile.close() for profile in self._profiles.values()))

    async def _open(self, name: str | None) -> Profile:
        if name != self.default:
            known = [identity.name for identity in await list_identities(self.harness)]
            if name and name not in known:
                hint = did_you_mean(name, known) or " GET /v1/profiles lists them."
                raise Refused(404, f"There is no profile {name[:100]!r}.{hint}")
        harness = await open_identity(self.harness, name, remote=True)
        # Stored sessions may be shown before any is opened, which is when keys are learnt.
        await harness.connections()
        secret_variable(harness, TOKEN_VARIABLE)
        await harness.hooks.collect("learn_secrets", harness=harness, opening=False)
        return Profile(name, harness)

    def _sweep(self) -> None:
        settings, now = self.settings, time.monotonic()
        idle = [(c, profile) for profile in self._profiles.values() for c in profile.tend(settings)]
        idle.sort(key=lambda pair: pair[0].last_used, reverse=True)
        for rank, (conversation, profile) in enumerate(idle):
            allowed = settings.idle_timeout if rank < settings.max_idle else GRACE_SECONDS
            if now - conversation.last_used > allowed:
                profile.release(conversation)
