"""Nudges and loop detection for Harmless."""

from harmless_hookspecs import (
    TODOS,
    Event,
    Harness,
    LimitReached,
    MessageAdded,
    Records,
    Reply,
    Session,
    Settings,
    ToolResult,
    ToolStarted,
    TurnStarted,
    UserMessage,
    hookimpl,
    when,
)

from .stopping import review
from .watch import REPEATS, WATCH, Repeats, Specifications, SupervisorSettings, Watch, count


@hookimpl
def register_hookspecs() -> list[type]:
    return [Specifications]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("supervisor", SupervisorSettings)]


@hookimpl
def before_request(session: Session) -> None:
    if stop := session.state(REPEATS).get().stop:
        raise LimitReached(stop)


@hookimpl
async def before_stop(session: Session, reply: Reply) -> str | None:
    return await review(session, session.state(WATCH).get(), reply)


@hookimpl(optionalhook=True)
def configured_checks(harness: Harness) -> tuple[str, ...]:
    return harness.settings(SupervisorSettings).checks


@hookimpl
@when(event=[MessageAdded, ToolStarted, TurnStarted])
def on_event(session: Session, event: Event) -> None:
    match event:
        case MessageAdded(Reply() as reply):
            session.state(WATCH).get().hear_reply(reply)
            session.state(REPEATS).get().this_step.clear()
        case ToolStarted(call, effects):
            session.state(WATCH).get().effects[call.id] = effects
        case MessageAdded(ToolResult() as result):
            _hear_result(session, result)
        case MessageAdded(UserMessage()):
            session.state(REPEATS).set(Repeats())
        case TurnStarted():
            session.state(WATCH).set(Watch(session.state(TODOS).get()))
            session.state(REPEATS).set(Repeats())


def _hear_result(session: Session, result: ToolResult) -> None:
    watch = session.state(WATCH).get()
    if (call := watch.calls.get(result.call_id)) is None:
        return
    watch.refused |= call.id not in watch.effects
    effects = watch.effects.pop(call.id, ())
    watch.spoke_last &= all(isinstance(effect, Records) for effect in effects)
    watch.hear_result(session, result, effects)
    if session.parent:  # A subagent's edits and checks are its parent's too.
        session.parent.state(WATCH).get().hear_result(session, result, effects)
    count(session, call, result, effects)
