"""One chat and its session."""

import asyncio
from collections.abc import Callable

from harmless_hookspecs import (
    Event,
    HarmlessError,
    Harness,
    Notice,
    Reply,
    Session,
    SessionInUse,
    TurnEnded,
    UserMessage,
)

from .api import Api
from .asking import Asker, Spawn
from .ledger import ChatRecord, Incoming, Ledger, Outbox
from .settings import CHAT

NEW = "/new"
_GO_ON = (
    "Harmless was restarted before you had answered. Check what is done already, do not do that "
    "again, and finish."
)
_MOST_ATTEMPTS = 3
_TYPING_SECONDS = 4.5


class Chat:
    def __init__(
        self,
        harness: Harness,
        api: Api,
        ledger: Ledger,
        chat: int,
        report: Callable[[str], None],
        spawn: Spawn,
    ) -> None:
        self._harness, self._api, self._ledger, self._id = harness, api, ledger, chat
        self._account = ledger.entries.chats.setdefault(chat, ChatRecord())
        self._inbox, self._arrived = self._account.inbox, asyncio.Event()
        self._report = report
        self._session: Session | None = None
        self.outbox = Outbox(api, ledger, chat, report)
        self.asker = Asker(api, self.outbox, chat, spawn)

    def receive(self, letter: Incoming) -> None:
        self._inbox.append(letter)
        self._arrived.set()
        if self.asker.waiting:
            self.outbox.put("That is queued. Press a button of the question first, or send /stop.")

    def interrupt(self) -> None:
        """End the turn, and drop the messages that wait."""
        had_work = bool(self._inbox or (self._session and self._session.busy))
        self._inbox.clear()
        if self._session:
            self._session.abort()
        self.outbox.put("Stopped." if had_work else "Nothing is running.")

    async def run(self) -> None:
        while True:
            while self._inbox:
                letter, problem = self._inbox[0], ""
                typing = asyncio.create_task(self._show_typing())
                try:
                    await self._answer(letter)
                except HarmlessError as error:
                    problem = f"That message was not answered. {error}"
                finally:
                    typing.cancel()
                self._settle(letter, problem)
            self._arrived.clear()
            await self._arrived.wait()

    def _settle(self, letter: Incoming | None, text: str) -> None:
        """The letter goes and its answer comes in one write, so a kill cannot part them."""
        if letter in self._inbox:
            self._inbox.remove(letter)
        self.outbox.put(self._harness.scrub(text))

    async def _answer(self, letter: Incoming) -> None:
        if letter.text == NEW:
            if self._session:
                await self._session.close()
            self._session = self._account.session = None
            return self._settle(letter, "This is a new conversation.")
        session = self._session = self._session or await self._open()
        if letter not in self._inbox:
            return None
        if begun := _has_reached(session, letter):
            if isinstance(last := session.transcript[-1], Reply) and _is_final(last):
                return self._settle(letter, last.text)
        else:
            letter.prompts_before = _prompts(session)
        if letter.attempts == _MOST_ATTEMPTS:
            raise HarmlessError(f"Harmless was stopped {_MOST_ATTEMPTS} times while it tried.")
        letter.attempts += 1
        self._ledger.save()
        await session.prompt(_GO_ON if begun else letter.text)
        return None

    async def _open(self) -> Session:
        session = None
        try:
            if self._account.session:
                session = await self._harness.resume_session(self._account.session)
        except SessionInUse:
            raise HarmlessError("Its session is open elsewhere. Close it, or send /new.") from None
        except HarmlessError as error:
            self._report(f"Chat {self._id} starts a new session. {error}")
        if session is None:
            session = await self._harness.new_session()
            session.title = f"Telegram chat {self._id}"
            self._account.session = session.id
        session.state(CHAT).set(self._id)
        session.answerer = self.asker.ask
        session.subscribe(self._hear)
        return session

    def _hear(self, session: Session, event: Event) -> None:
        """Turns that no message started, such as a monitor's, are answered here too."""
        if isinstance(event, Notice) and event.level != "info":
            self._report(event.text)
        if not isinstance(event, TurnEnded) or session.parent:
            return
        if (result := event.result).outcome == "aborted":
            return
        letter = next((one for one in self._inbox[:1] if _has_reached(session, one)), None)
        text = "\n\n".join(filter(None, (result.text.strip(), result.error)))
        self._settle(letter, text or ("The model gave no reply." if letter else ""))

    async def _show_typing(self) -> None:
        while True:
            if not self.asker.waiting:
                await self._api.attempt("sendChatAction", chat_id=self._id, action="typing")
            await asyncio.sleep(_TYPING_SECONDS)


def _prompts(session: Session) -> int:
    return sum(isinstance(one, UserMessage) and one.source == "user" for one in session.transcript)


def _has_reached(session: Session, letter: Incoming) -> bool:
    return letter.attempts > 0 and _prompts(session) > letter.prompts_before


def _is_final(reply: Reply) -> bool:
    return reply.stop == "end" and not reply.calls
