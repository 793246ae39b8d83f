"""Tokens, cost and the prompt's budget."""

from harmless_hookspecs import (
    Event,
    HistoryChanged,
    MessageAdded,
    RateLimits,
    Reply,
    Request,
    RequestStarted,
    Session,
    TurnEnded,
    TurnStarted,
    hookimpl,
    when,
)
from harmless_plumbing import context_used, cost_text, short_count

from . import limits
from .watch import watch_of

__all__ = ["context_used", "cost_text", "short_count"]


@hookimpl(trylast=True)
def before_request(session: Session, request: Request) -> None:
    watch_of(session).request = request


@hookimpl
@when(event=[RequestStarted, MessageAdded, RateLimits, HistoryChanged, TurnStarted, TurnEnded])
def on_event(session: Session, event: Event) -> None:
    match event:
        case RequestStarted():
            watch_of(session).changed_by = event.changed_by
        case MessageAdded(Reply() as reply):
            watch_of(session).answered(reply)
        case RateLimits():
            limits.remember(session.harness, event)
        case HistoryChanged(cause):
            watch_of(session).history_changed(cause)
        case TurnStarted():
            watch_of(session).turn_started()
        case TurnEnded():
            watch_of(session).turn_ended()
            limits.save(session.harness, at_most_every=30)


@hookimpl
def session_closing(session: Session) -> None:
    limits.save(session.harness)
