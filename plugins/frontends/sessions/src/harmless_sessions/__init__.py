"""Commands for stored sessions, their names and titles, and the status of the open ones."""

import asyncio

from harmless_assets import Foreign
from harmless_hookspecs import (
    Attended,
    Event,
    Harness,
    LiveStatus,
    Opening,
    Option,
    OutsideSession,
    QuestionAnswered,
    QuestionAsked,
    QuestionWithdrawn,
    Session,
    Settings,
    StateKey,
    TurnEnded,
    TurnStarted,
    hookimpl,
    when,
)

from . import hooks
from .hooks import FileHistory
from .naming import SessionSettings, give_title, take_flag
from .status import STATUS_FILE, StatusFile, live_status

__all__ = ["FileHistory", "live_status"]

_ATTENDED = StateKey[bool]("sessions.attended", bool, bool, "process")
_TITLE_ASKED = StateKey[bool]("sessions.title_asked", bool, bool, "session")
_TITLING = StateKey["asyncio.Task[None] | None"](
    "sessions.titling", object, lambda: None, "process"
)
_CHANGES = TurnStarted, TurnEnded, QuestionAsked, QuestionAnswered, QuestionWithdrawn


@hookimpl
def register_hookspecs() -> list[object]:
    return [hooks]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("sessions", SessionSettings)]


@hookimpl
def register_options() -> list[Option]:
    return [
        Option("--name", "sessions.name", "Name the session, for --resume NAME.", "NAME", ("-n",))
    ]


@hookimpl
def session_opened(session: Session, how: Opening) -> None:
    if how in ("new", "resume") and session.harness.source_of("sessions.name") == "flag":
        take_flag(session)
    session.state(STATUS_FILE).set(StatusFile(session))


@hookimpl
def list_live_sessions(harness: Harness) -> dict[str, LiveStatus]:
    return live_status(harness)


@hookimpl
async def list_outside_sessions(
    harness: Harness, all_projects: bool, start: str
) -> list[OutsideSession]:
    from .outside import sessions  # noqa: PLC0415

    return await asyncio.to_thread(sessions, harness, all_projects, start)


@hookimpl(optionalhook=True)
def list_foreign() -> list[Foreign]:
    from .outside import account  # noqa: PLC0415

    return list(account())


@hookimpl
@when(event=[Attended, *_CHANGES])
def on_event(session: Session, event: Event) -> None:
    if isinstance(event, Attended):
        session.state(_ATTENDED).set(True)
    elif isinstance(event, _CHANGES):
        hearer: Session | None = session
        while hearer:
            if status_file := hearer.state(STATUS_FILE).get():
                status_file.hear(session, event)
            hearer = hearer.parent
        if isinstance(event, TurnEnded) and event.result.outcome == "done":
            _start_titling(session)


@hookimpl
async def session_closing(session: Session) -> None:
    if status_file := session.state(STATUS_FILE).get():
        session.state(STATUS_FILE).set(None)
        status_file.close()
    if titling := session.state(_TITLING).get():
        titling.cancel()
        await asyncio.wait([titling])


def _start_titling(session: Session) -> None:
    if not session.state(_ATTENDED).get() or session.title or session.state(_TITLE_ASKED).get():
        return
    if session.harness.settings(SessionSettings).titles:
        session.state(_TITLE_ASKED).set(True)
        session.state(_TITLING).set(asyncio.create_task(give_title(session)))
