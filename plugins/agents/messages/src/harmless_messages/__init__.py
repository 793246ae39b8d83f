"""Messages between sessions, in any process."""

import asyncio

from harmless_hookspecs import HarmlessError, Session, StateKey, Tool, hookimpl

from .sending import LiveSession, Receipt, list_sessions, live_sessions, send, send_message

__all__ = ["LiveSession", "Receipt", "live_sessions", "send"]


_NEXT_LOOK = StateKey["asyncio.TimerHandle | None"](
    "messages.next_look", object, lambda: None, "process"
)


@hookimpl
def register_tools() -> list[Tool]:
    return [list_sessions, send_message]


@hookimpl
def session_opened(session: Session) -> None:
    """A turn reads the inbox at each step. This does so for a session that is idle."""
    _look_later(session)


@hookimpl(tryfirst=True)
def session_closing(session: Session) -> None:
    if timer := session.state(_NEXT_LOOK).get():
        timer.cancel()


def _look_later(session: Session) -> None:
    """On a whole second, so that one wake-up of the process serves all its sessions."""
    loop = asyncio.get_running_loop()
    session.state(_NEXT_LOOK).set(loop.call_at(int(loop.time() + 1.001), _look, session))


def _look(session: Session) -> None:
    _look_later(session)
    try:
        session.check_inbox()
    except (OSError, HarmlessError) as error:
        session.harness.warn(f"A message stays in the inbox of session {session.id[:8]}: {error}")
