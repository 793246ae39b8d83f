"""Following a session's requests, to tell what broke the cache. It is saved once in a turn."""

import time
from collections.abc import Iterable, Iterator

from harmless_hookspecs import (
    Message,
    Note,
    Reply,
    Request,
    Session,
    StateKey,
    ToolResult,
    Usage,
    UserMessage,
    Value,
    replace,
    to_json,
)
from harmless_plumbing import COMPACTED

_CACHE_SECONDS = 300
_SLACK = 256
"""Vendors cache in blocks, so a few tokens are billed again even when all is well."""
_LEAST_UNEXPLAINED = 2048
_CHARACTERS_PER_TOKEN = 4
_TOKENS_PER_IMAGE = 1000


class Sent(Value, frozen=True):
    """A request that was answered."""

    model: str
    effort: str | None
    at: float
    tokens: int
    caches: bool
    """Its server has reported cached tokens."""


class Break(Value, frozen=True):
    cause: str
    times: int = 0
    tokens: int | None = None
    """Billed again, in all. None if the server does not report what it caches."""
    last_turn: int = 0


class Ledger(Value, frozen=True):
    last: Sent | None = None
    history_changes: tuple[str, ...] = ()
    """Since `last`."""
    breaks: tuple[Break, ...] = ()
    last_turn: tuple[int, int] = (0, 0)
    """Where it starts and ends in `session.spending`."""


_LEDGER = StateKey[Ledger]("usage.ledger", Ledger, Ledger, "session")
_WATCH: "StateKey[Watch | None]" = StateKey("usage.watch", object, lambda: None, "process")


def watch_of(session: Session) -> "Watch":
    state = session.state(_WATCH)
    if (watch := state.get()) is None:
        state.set(watch := Watch(session))
    return watch


class Watch:
    def __init__(self, session: Session) -> None:
        self.ledger = session.state(_LEDGER).get()
        self.request: Request | None = None
        self.changed_by: tuple[str, ...] = ()
        self._session = session
        self._previous: Request | None = None
        self._previously_changed_by: tuple[str, ...] = ()
        self._turn_start = 0

    def turn_started(self) -> None:
        self._turn_start = len(self._session.spending)

    def turn_ended(self) -> None:
        if (end := len(self._session.spending)) > self._turn_start:
            self._save(last_turn=(self._turn_start, end))

    def history_changed(self, cause: str) -> None:
        session = self._session
        if cause == "compaction":
            start = self.request.system + to_json(self.request.tools) if self.request else ""
            left = round(estimate(start) + estimate_messages(session.messages))
            session.state(COMPACTED).set((len(session.transcript), left))
        self._save(history_changes=tuple(sorted({*self.ledger.history_changes, f"a {cause}"})))

    def answered(self, reply: Reply) -> None:
        request, usage, last = self.request, reply.usage, self.ledger.last
        if request is None or usage is None or reply.stop == "aborted":
            return
        caches = bool(usage.cache_read or usage.cache_write)
        caches |= bool(last and last.caches and last.model == reply.model)
        now = Sent(reply.model, request.effort, time.time(), usage.input, caches)
        if last:
            self._judge(request, usage, last, now)
        self.ledger = replace(self.ledger, last=now, history_changes=())
        self._previous, self._previously_changed_by = request, self.changed_by

    def _judge(self, request: Request, usage: Usage, last: Sent, now: Sent) -> None:
        cause = " and ".join(self._causes(request, last, now))
        if usage.estimated or not (last.caches or now.caches):
            if cause:
                self._count(cause, None)
            return
        again = min(last.tokens, usage.input - _new_tokens(request)) - usage.cache_read
        if cause and again > _SLACK:
            self._count(cause, again)
        elif last.caches and again > _SLACK and now.at - last.at > _CACHE_SECONDS:
            self._count(f"a pause of over {_CACHE_SECONDS // 60} minutes", again)
        elif last.caches and again > max(_LEAST_UNEXPLAINED, last.tokens / 10):
            suspects = f", or {self._plugins()}" if self.changed_by else ""
            self._count(f"the server, for no reason seen here{suspects}", again)

    def _causes(self, request: Request, last: Sent, now: Sent) -> Iterator[str]:
        if last.model != now.model:
            yield f"a change of model to {now.model}"
        elif last.effort != now.effort:
            yield "a change of effort"
        yield from self.ledger.history_changes
        if self.ledger.history_changes or (previous := self._previous) is None:
            return
        if request.tools != previous.tools:
            yield f"a change of tools by {self._plugins()}"
        elif request.system != previous.system:
            yield f"a change of the system prompt by {self._plugins()}"
        elif tuple(request.messages[: len(previous.messages)]) != tuple(previous.messages):
            yield f"a change of earlier messages by {self._plugins()}"

    def _plugins(self) -> str:
        """One that stops changing requests breaks the cache as much as one that starts."""
        names = sorted({*self.changed_by, *self._previously_changed_by})
        return f"the plugin {' or '.join(names)}" if names else "a plugin"

    def _count(self, cause: str, tokens: int | None) -> None:
        breaks = {found.cause: found for found in self.ledger.breaks}
        old = breaks.pop(cause, Break(cause))
        total = old.tokens if tokens is None else (old.tokens or 0) + tokens
        new = Break(cause, old.times + 1, total, len(self._session.turns))
        self.ledger = replace(self.ledger, breaks=(*breaks.values(), new))

    def _save(self, **changes: object) -> None:
        self.ledger = replace(self.ledger, **changes)
        self._session.state(_LEDGER).set(self.ledger)


def _new_tokens(request: Request) -> int:
    """The latest reply and what follows it, which no earlier request held."""
    tokens = 0.0
    for message in reversed(request.messages):
        tokens += estimate_messages([message])
        if isinstance(message, Reply):
            break
    return round(tokens)


def estimate(text: str) -> float:
    """Tokens from the length of text, for when no server has counted them."""
    return len(text) / _CHARACTERS_PER_TOKEN


def estimate_messages(messages: Iterable[Message]) -> float:
    return sum(tokens for message in messages for _, tokens in pieces(message))


def pieces(message: Message) -> Iterator[tuple[str, float]]:
    """Each kind of thing in a message, with its tokens."""
    match message:
        case UserMessage(source="user"):
            yield "your messages", estimate(message.text)
        case UserMessage():
            yield f"messages from {message.source}", estimate(message.text)
        case Note():
            yield "notes and summaries", estimate(message.text)
        case ToolResult():
            yield f"results of {message.name}", estimate(message.text)
        case Reply():
            yield "replies", estimate(message.text)
            yield "tool calls", sum(estimate(f"{c.name}{c.arguments}") for c in message.calls)
            if message.payload is not None:  # Otherwise the reasoning is not sent back.
                counted = message.usage.reasoning if message.usage else 0
                yield "reasoning", counted or estimate(message.reasoning)
    if isinstance(message, UserMessage | ToolResult):
        yield "images", _TOKENS_PER_IMAGE * len(message.images)
