"""Questions: as buttons where the protocol has them, and otherwise in the conversation."""

import asyncio
import os
from collections.abc import Callable
from typing import Any

import acp
from acp import schema

from harmless_hookspecs import NOBODY, Answer, Approval, Choice, PlanReview, Question, Session
from harmless_plumbing import fenced

from .content import attributed, call_id, changes, heading, verbatim, words
from .outbox import Outbox
from .view import View

_MOST_BUTTONS = 9
_MOST_ROWS = 40
_NOTHING = "-"


class Asker:
    def __init__(
        self, outbox: Outbox, view: View, cancel: Callable[[], None], changed: asyncio.Event
    ) -> None:
        self._outbox, self._view, self._cancel, self._changed = outbox, view, cancel, changed
        self._typed: asyncio.Future[str] | None = None

    @property
    def waiting(self) -> bool:
        """Whether the next prompt is an answer."""
        return bool(self._typed and not self._typed.done())

    def hear(self, text: str) -> None:
        assert self._typed
        self._typed.set_result(text.strip())

    def withdraw(self) -> None:
        """A prompt may arrive before a cancellation has reached the question."""
        self._typed = None

    async def ask(self, source: Session, question: Question) -> Answer:
        if question.secret:
            reason = "An editor would show and keep a secret, so run this command in a terminal."
            self._view.say(f"{question.text}\n{reason}", quoted=True)
            return NOBODY
        if isinstance(question, Approval) or 0 < len(question.choices) <= _MOST_BUTTONS:
            return await self._by_button(source, question)
        return await self._in_words(source, question)

    async def _by_button(self, source: Session, question: Question) -> Answer:
        title, content = attributed(source, question.text), _details(source, question)
        if isinstance(question, Approval):
            key = call_id(source, question.call)
            if question.under_way:
                return await self._pick(question, key, content, {"title": title})
            self._view.announce(source, question.call, question.effects, "pending")
            fields = heading(source, question.call, question.effects) | {"title": title}
            return await self._pick(question, key, content, fields)
        key = f"question:{os.urandom(6).hex()}"
        kind: schema.ToolKind = "switch_mode" if isinstance(question, PlanReview) else "other"
        self._outbox.put(
            schema.ToolCallStart(
                tool_call_id=key, title=title, kind=kind, status="pending", content=content
            )
        )
        status: schema.ToolCallStatus = "failed"
        try:
            answer = await self._pick(question, key, content, {"title": title, "kind": kind})
            status = "completed" if answer.choice else "failed"
            return answer
        finally:
            self._outbox.put(schema.ToolCallProgress(tool_call_id=key, status=status))

    async def _pick(
        self, question: Question, key: str, content: list[Any], fields: dict[str, Any]
    ) -> Answer:
        await self._outbox.flush()
        try:
            response = await self._outbox.client.request_permission(
                session_id=self._outbox.session_id,
                tool_call=schema.ToolCallUpdate(tool_call_id=key, content=content, **fields),
                options=[_option(question, choice) for choice in question.choices],
            )
        except (acp.RequestError, ConnectionError, ValueError) as error:
            self._view.say(f"The editor gave no answer, which counts as no: {error}", quoted=True)
            return NOBODY
        if isinstance(response.outcome, schema.AllowedOutcome):
            picked = response.outcome.option_id
            return Answer(next((c for c in question.choices if c.key == picked), None))
        self._cancel()
        await asyncio.sleep(0)  # The cancellation lands here, before the asker can go on.
        return Answer()

    async def _in_words(self, source: Session, question: Question) -> Answer:
        if question.detail:
            self._view.say(fenced(question.detail))
        self._view.say(attributed(source, question.text))
        if not question.choices:
            return Answer(text=await self._next_prompt("Your next message is the answer"))
        numbered = {str(number): choice for number, choice in enumerate(question.choices, 1)}
        picks = {choice.key.lower(): choice for choice in question.choices} | numbered
        typed = ""
        while typed not in picks:
            self._view.say(fenced(_menu(numbered, typed)))
            typed = (await self._next_prompt("Send a number, or text to narrow the list")).lower()
            if not typed:
                return Answer()
        return Answer(picks[typed])

    async def _next_prompt(self, hint: str) -> str:
        self._view.say(f"{hint}. Send `{_NOTHING}` for none.", quoted=True)
        self._typed = asyncio.get_running_loop().create_future()
        self._changed.set()
        typed = await self._typed
        return "" if typed == _NOTHING else typed


def _details(source: Session, question: Question) -> list[Any]:
    if isinstance(question, PlanReview):
        return [schema.ContentToolCallContent(content=words(question.detail))]
    content = changes(source, question.detail) if isinstance(question, Approval) else []
    # Some editors show only the first diff, and nothing may be approved unseen.
    if question.detail and len(content) != 1:
        content.append(verbatim(question.detail, "diff" if content else ""))
    return content


def _option(question: Question, choice: Choice) -> schema.PermissionOption:
    is_once = choice == question.choices[0] and not getattr(choice, "grants", ())
    lasting = isinstance(question, Approval) and not is_once
    accepting: schema.PermissionOptionKind = "allow_always" if lasting else "allow_once"
    return schema.PermissionOption(
        option_id=choice.key,
        name=_label(choice),
        kind=accepting if choice.accepts else "reject_once",
    )


def _label(choice: Choice) -> str:
    return f"{choice.label} ({choice.note})" if choice.note else choice.label


def _menu(numbered: dict[str, Choice], typed: str) -> str:
    rows = [f"{n:>4}. {_label(c)}" for n, c in numbered.items() if typed in _label(c).lower()]
    more = [f"      and {len(rows) - _MOST_ROWS:,} more"] if len(rows) > _MOST_ROWS else []
    return "\n".join(rows[:_MOST_ROWS] + more) or "Nothing matches."
