"""Running one prompt to its end, with nobody to ask."""

from collections.abc import Callable
from pathlib import Path

from harmless_hookspecs import (
    ONE_SHOT,
    HarmlessError,
    Harness,
    Reply,
    Restrictions,
    Session,
    StoredSession,
    TurnResult,
    replace,
)
from harmless_plumbing import known_cost, reopened

from .record import Task
from .settings import SILENCE, UNATTENDED, is_quiet

_GO_ON = (
    "Your work was interrupted. Check what is already done, then finish what I asked for above "
    "and reply as you would have."
)


async def run_prompt(
    harness: Harness,
    prompt: str,
    *,
    project: str | Path | None,
    restrictions: Restrictions | None = None,
    session_id: str | None = None,
    opened: Callable[[Session], None] | None = None,
) -> TurnResult:
    """Run one turn in a harness of its own. An expected failure is in the result.

    With no `restrictions`, the flags of `harness` hold. The session `session_id` is resumed if it
    exists. `opened` is given the session before the turn. Cancelling ends the turn in good order.
    """
    try:
        async with reopened(harness, project, restrictions) as own:
            if session_id and _stored(own, session_id):
                session = await own.resume_session(session_id)
            else:
                session = await own.new_session(background=True)
            session.state(UNATTENDED).set(True)
            session.state(ONE_SHOT).set(True)
            session.refresh()
            if opened:
                opened(session)
            result = await session.prompt(prompt)
            return replace(result, text=_last_words(session)) if is_quiet(session) else result
    except HarmlessError as error:
        return TurnResult("failed", error=str(error), exit_code=error.exit_code)


async def run_task(
    harness: Harness, task: Task, opened: Callable[[Session], None] | None = None
) -> Task:
    """Run a task in its `directory`, and return it ended. Nothing is stored or delivered.

    If it has a session, it goes on from there with what is left of its budget.
    """
    prompt, restrictions, session_id = task.prompt, task.restrictions, task.session_id
    earlier = _stored(harness, session_id) if session_id else None
    if earlier and earlier.turns:
        prompt = _GO_ON
        if (budget := restrictions.setting("budget")) is not None:
            spent = known_cost(earlier.spending)
            restrictions = restrictions.with_setting("budget", max(budget - spent, 0))

    def note(session: Session) -> None:
        nonlocal session_id
        session_id, session.title = session.id, f"Task {task.id}: {task.gist}"
        if opened:
            opened(session)

    result = await run_prompt(
        harness,
        prompt,
        project=task.directory,
        restrictions=restrictions,
        session_id=session_id,
        opened=note,
    )
    return finished(harness, task.changed(session_id=session_id), result)


def finished(harness: Harness, task: Task, result: TurnResult) -> Task:
    """The task with a turn's result in it."""
    error = None if result.outcome == "done" else result.error or "Its turn was aborted."
    return task.changed(
        status="error" if error else "done",
        result=harness.scrub(result.text),
        error=error and harness.scrub(error),
        exit_code=result.exit_code,
        unapproved=tuple(dict.fromkeys(call.name for call in result.unapproved)),
    )


def _last_words(session: Session) -> str:
    """What was said on the way, such as "I will look", is no report."""
    text = next((m.text for m in reversed(session.transcript) if isinstance(m, Reply)), "")
    return "" if text.strip(" \r\n\t.*`").upper() in ("", SILENCE) else text


def _stored(harness: Harness, session_id: str) -> StoredSession | None:
    try:
        return harness.read_session(session_id)
    except HarmlessError:
        return None  # It never began, or it was deleted.
