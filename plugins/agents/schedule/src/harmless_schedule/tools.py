"""`schedule` and `schedule_cancel`."""

import os
from datetime import UTC, datetime, timedelta
from typing import Annotated

from harmless_hookspecs import Act, Session, ToolError, tool
from harmless_plumbing import timestamp

from .reminders import LONGEST_PROMPT, REMINDERS, Reminder, cancel, keep

_MOST_WAITING = 20
_FURTHEST = timedelta(days=366)

# It asks as an edit does, yet plan mode allows it: the later turn passes the same guards.
_EFFECT = Act("change this session's scheduled prompts", "edit", read_only=True, private=True)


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
