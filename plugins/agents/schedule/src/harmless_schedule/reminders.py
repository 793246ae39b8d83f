"""Prompts that a session schedules for itself, with `schedule` and `schedule_cancel`."""

import asyncio
import os
from datetime import UTC, datetime, timedelta
from typing import Annotated

from harmless_hookspecs import (
    Act,
    HarmlessError,
    Notice,
    Session,
    StateKey,
    ToolError,
    Value,
    one_line,
    printable,
    tool,
)
from harmless_plumbing import timestamp

LONGEST_PROMPT = 50_000

# The event loop's clock stops while a laptop sleeps, so no wait may be long.
_LONGEST_WAIT = 15
_MOST_WAITING = 20
_FURTHEST = timedelta(days=366)

# It asks as an edit does, yet plan mode allows it: the later turn passes the same guards.
_EFFECT = Act("change this session's scheduled prompts", "edit", read_only=True, private=True)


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


@tool(effects=[_EFFECT])
async def schedule(
    session: Session,
    prompt: str,
    delay: Annotated[float | None, "Seconds from now."] = None,
    at: Annotated[str | None, "Such as 2031-04-05T09:00:00Z. UTC unless it has an offset."] = None,
) -> str:
    """Have a prompt sent to this session once, later. Give either `delay` or `at`."""
    if not prompt.strip() or len(prompt) > LONGEST_PROMPT:
        raise ToolError(f"give a prompt of 1 to {LONGEST_PROMPT:,} characters.")
    reminder = Reminder(f"r{os.urandom(3).hex()}", prompt, _moment(delay, at))
    if len(waiting := session.state(REMINDERS).get()) >= _MOST_WAITING:
        raise ToolError(f"cancel one first, because {_MOST_WAITING} is the most. {_list(session)}")
    keep(session, [*waiting, reminder])
    return (
        f"Scheduled {reminder.id} for {timestamp(reminder.at)}. It starts a turn if the session is "
        "open then, and is dropped otherwise. Do not wait for it."
    )


@tool(effects=[_EFFECT])
async def schedule_cancel(session: Session, id: str) -> str:
    """Cancel a prompt that `schedule` has not sent yet."""
    if not cancel(session, id.strip()):
        raise ToolError(f"no prompt {id[:40]!r} is waiting. {_list(session)}")
    return f"Cancelled {id.strip()}."


def _moment(delay: float | None, at: str | None) -> datetime:
    now = datetime.now(UTC)
    if at and delay is None:
        delay = (_read_time(at) - now).total_seconds()
    elif at or delay is None:
        raise ToolError("give exactly one of `delay` and `at`.")
    if not 0 < delay <= _FURTHEST.total_seconds():
        raise ToolError(f"the time must be in the future, within a year. It is {timestamp(now)}.")
    return now + timedelta(seconds=delay)


def _read_time(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        example = timestamp(datetime.now(UTC))
        raise ToolError(f"{text[:40]!r} is not a time. Write it like now: {example}.") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _list(session: Session) -> str:
    waiting = (f"{r.id} at {timestamp(r.at)}" for r in session.state(REMINDERS).get())
    return f"Waiting: {', '.join(waiting) or 'none'}."


def describe_reminder(reminder: Reminder) -> str:
    heading = f"{reminder.id}  in this session  at {timestamp(reminder.at)}"
    return printable(f"{heading}\n  {one_line(reminder.prompt, 90)}")
