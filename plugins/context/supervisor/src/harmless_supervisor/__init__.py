"""Nudges and loop detection for Harmless."""

from collections.abc import Sequence

from harmless_hookspecs import (
    TODOS,
    Effect,
    Event,
    Harness,
    LimitReached,
    MessageAdded,
    Records,
    Reply,
    Session,
    Settings,
    ToolCall,
    ToolEnded,
    ToolResult,
    ToolStarted,
    TurnStarted,
    UserMessage,
    hookimpl,
    when,
)

from .circles import CIRCLES, Circles
from .watch import WATCH, Specifications, SupervisorSettings, Watch


@hookimpl
def register_hookspecs() -> list[type]:
    return [Specifications]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("supervisor", SupervisorSettings)]


@hookimpl
def before_request(session: Session) -> None:
    if stop := session.state(CIRCLES).get().stop:
        raise LimitReached(stop)


@hookimpl
async def before_stop(session: Session, reply: Reply, refused: Sequence[ToolCall]) -> str | None:
    from .stopping import review  # noqa: PLC0415  # The first request need not wait for it.

    session.state(CIRCLES).get().end_round()
    return await review(session, session.state(WATCH).get(), reply, refused)


@hookimpl(optionalhook=True)
def configured_checks(harness: Harness) -> tuple[str, ...]:
    return harness.settings(SupervisorSettings).checks


@hookimpl
@when(event=[MessageAdded, ToolStarted, ToolEnded, TurnStarted])
def on_event(session: Session, event: Event) -> None:
    match event:
        case MessageAdded(Reply() as reply):
            session.state(WATCH).get().hear_reply(reply)
            session.state(CIRCLES).get().begin_step()
        case ToolStarted(call, effects):
            session.state(WATCH).get().effects[call.id] = effects
        case ToolEnded(call, result):
            _hear_result(session, call, result)
        case MessageAdded(UserMessage()):
            watch = session.state(WATCH).get()
            watch.last_words, watch.stalls = "", 0
            session.state(CIRCLES).set(Circles())
        case TurnStarted():
            session.state(WATCH).set(Watch(session.state(TODOS).get()))
            session.state(CIRCLES).set(Circles())


def _hear_result(session: Session, call: ToolCall, result: ToolResult) -> None:
    watch = session.state(WATCH).get()
    effects = watch.effects.pop(call.id, ())
    if call.id not in watch.calls:  # A plugin's or a command's.
        watch.hear_runs(result, effects)
        return
    if watch.last_words and (result.is_error or not _is_bookkeeping(session, watch, effects)):
        watch.last_words = ""
    watch.hear_result(session, result, effects)
    if session.parent:  # A subagent's edits and checks are its parent's too.
        session.parent.state(WATCH).get().hear_result(session, result, effects)
    session.state(CIRCLES).get().hear(session, call, result, effects)


def _is_bookkeeping(session: Session, watch: Watch, effects: Sequence[Effect]) -> bool:
    if effects:
        return all(isinstance(effect, Records) for effect in effects)
    # Looking up a tool or a job's output has no effects either.
    todos = session.state(TODOS).get()
    return todos != watch.todos_at_start and not any(todo.is_open for todo in todos)
