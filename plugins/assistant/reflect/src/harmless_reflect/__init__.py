"""Learning from past sessions, and a periodic check-in."""

from functools import partial

from harmless_hookspecs import Section, Session, StateKey, hookimpl, when

from .briefing import briefing

IS_PULSE = StateKey[bool]("reflect.pulse", bool, bool, "session")


@hookimpl
@when(state=IS_PULSE)
def register_context(session: Session) -> list[Section]:
    if not session.state(IS_PULSE).get():
        return []
    return [Section("pulse", partial(briefing, session.harness))]
