"""A session's questions, as messages with buttons."""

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
    HarmlessError,
    Question,
    Session,
    printable,
)

from .api import Api, insist, messages_of
from .ledger import Outbox
from .settings import TelegramSettings

Spawn = Callable[[Coroutine[Any, Any, None]], object]

_MOST_MESSAGES = 10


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
