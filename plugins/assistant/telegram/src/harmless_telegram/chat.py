"""One chat and its session, whose questions are messages with buttons."""

import asyncio
import json
import secrets
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any

from harmless_hookspecs import (
    NOBODY,
    Answer,
    Approval,
    Choice,
    Event,
    HarmlessError,
    Harness,
    Notice,
    Question,
    Reply,
    Session,
    SessionInUse,
    TurnEnded,
    UserMessage,
    printable,
)

from .api import CHAT, Api, TelegramSettings, insist, messages_of
from .ledger import ChatRecord, Incoming, Ledger, Outbox

Spawn = Callable[[Coroutine[Any, Any, None]], object]

_MOST_MESSAGES = 10
NEW = "/new"
_GO_ON = (
    "Harmless was restarted before you had answered. Check what is done already, do not do that "
    "again, and finish."
)
_MOST_ATTEMPTS = 3
_TYPING_SECONDS = 4.5


class Asker:
    """The kernel asks one question at a time."""

    def __init__(self, api: Api, outbox: Outbox, chat: int, spawn: Spawn) -> None:
        self._api, self._outbox, self._chat, self._spawn = api, outbox, chat, spawn
        self._open: tuple[Question, asyncio.Future[Answer]] | None = None
        self._buttons: dict[str, Choice] = {}

    @property
    def waiting(self) -> bool:
        return self._open is not None and not self._open[1].done()

    def press(self, data: str) -> Choice | None:
        """None unless this is a button of the question that is open now."""
        if not (self._open and self.waiting and (choice := self._buttons.get(data))):
            return None
        self._open[1].set_result(Answer(choice))
        return choice

    def reply(self, text: str) -> bool:
        """Whether the text was taken as an answer. An approval takes only a button."""
        if not (self._open and self.waiting) or isinstance(self._open[0], Approval):
            return False
        self._open[1].set_result(Answer(text=text))
        return True

    async def ask(self, session: Session, question: Question) -> Answer:
        harness = session.harness
        messages = messages_of(harness.scrub(_wording(question)))
        if question.secret or not 0 < len(messages) <= _MOST_MESSAGES:
            why = "asks for a secret" if question.secret else "cannot be shown whole"
            self._outbox.put(f"A question {why}, so it was not asked here. Use the terminal.")
            return NOBODY
        try:
            async with asyncio.timeout(harness.settings(TelegramSettings).question_timeout):
                await self._outbox.empty.wait()
                return await self._put(question, messages, harness.log)
        except TimeoutError:
            self._outbox.put("No answer came in time, which counts as no.")
        except HarmlessError as error:
            harness.log(f"A question did not reach chat {self._chat}. {error}")
        return NOBODY

    async def _put(
        self, question: Question, messages: list[str], log: Callable[[str], None]
    ) -> Answer:
        # Random, so that no button of another question, or of an earlier run, can match.
        self._buttons = {secrets.token_urlsafe(12): choice for choice in question.choices}
        rows = [
            [{"text": printable(choice.label), "callback_data": data}]
            for data, choice in self._buttons.items()
        ]
        markup = {"reply_markup": {"inline_keyboard": rows}} if rows else {}
        for message in messages[:-1]:
            await insist(partial(self._api.send, self._chat, message), log)
        # Open first: a press may arrive before Telegram has confirmed the message.
        answer = asyncio.Future[Answer]()
        self._open, sent = (question, answer), None
        try:
            sent = await insist(partial(self._api.send, self._chat, messages[-1], **markup), log)
            return await answer
        finally:
            self._open = None
            if sent and rows:
                place = {"chat_id": self._chat, "message_id": sent.message_id}
                self._spawn(self._api.attempt("editMessageReplyMarkup", **place))


def _wording(question: Question) -> str:
    detail = question.detail
    if isinstance(question, Approval) and not detail and question.call.arguments:
        detail = json.dumps(question.call.arguments, indent=2, ensure_ascii=False)
    notes = "\n".join(f"{one.label}: {one.note}" for one in question.choices if one.note)
    return "\n\n".join(filter(None, (question.text, detail, notes)))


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
