"""Prompts that a session has scheduled for itself."""

import asyncio
from datetime import UTC, datetime

from harmless_hookspecs import HarmlessError, Notice, Session, StateKey, Value
from harmless_plumbing import timestamp

LONGEST_PROMPT = 50_000

# The event loop's clock stops while a laptop sleeps, so no wait may be long.
_LONGEST_WAIT = 15


class Reminder(Value, frozen=True):
    id: str
    prompt: str
    at: datetime
    version: int = 1


REMINDERS = StateKey[list[Reminder]]("schedule.reminders", list[Reminder], list, "session")
TIMER = StateKey["asyncio.TimerHandle | None"]("schedule.timer", object, lambda: None, "process")


def keep(session: Session, reminders: list[Reminder]) -> None:
    """Save these in place of the session's, and wait for the first of them."""
    session.state(REMINDERS).set(sorted(reminders, key=lambda reminder: reminder.at))
    disarm(session)
    if reminders:
        left = min(reminder.at for reminder in reminders) - datetime.now(UTC)
        wait = min(left.total_seconds(), _LONGEST_WAIT)
        session.state(TIMER).set(asyncio.get_running_loop().call_later(wait, _send_due, session))


def cancel(session: Session, reminder_id: str) -> bool:
    waiting = session.state(REMINDERS).get()
    rest = [reminder for reminder in waiting if reminder.id != reminder_id]
    if found := rest != waiting:
        keep(session, rest)
    return found


def disarm(session: Session) -> None:
    if timer := session.state(TIMER).get():
        timer.cancel()


def rearm(session: Session) -> None:
    for missed in _take_due(session):
        text = (
            f"The scheduled prompt {missed.id} was dropped, because the session was closed at "
            f"{timestamp(missed.at)}: {missed.prompt[:200]!r}"
        )
        session.emit(Notice(text, "info"))
        session.post(text)


def _send_due(session: Session) -> None:
    try:
        for due in _take_due(session):
            session.post(due.prompt, source=f"schedule {due.id}", wake=True)
    except HarmlessError as error:
        session.emit(Notice(f"A scheduled prompt was not sent. {error}", "error"))


def _take_due(session: Session) -> list[Reminder]:
    now, waiting = datetime.now(UTC), session.state(REMINDERS).get()
    if waiting:
        keep(session, [reminder for reminder in waiting if reminder.at > now])
    return [reminder for reminder in waiting if reminder.at <= now]
