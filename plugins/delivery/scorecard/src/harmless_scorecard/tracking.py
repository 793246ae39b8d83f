"""Counting each turn under its branch, and the reminder to close a long one."""

import time

from harmless_hookspecs import (
    Notice,
    Session,
    StateKey,
    ToolEnded,
    TurnEnded,
    TurnResult,
    TurnStarted,
    printable,
)

from .entries import Turn, Work
from .ledger import Ledger, append, ledger_path
from .places import Place, find_place
from .settings import ScorecardSettings

_STARTED = StateKey[float]("scorecard.started", float, time.monotonic, "process")
_CALLS = StateKey[int]("scorecard.calls", int, int, "process")
REMINDED = StateKey[Place | None]("scorecard.reminded", object, lambda: None, "process")


def track(session: Session, event: TurnStarted | ToolEnded | TurnEnded) -> None:
    calls = session.state(_CALLS)
    if isinstance(event, TurnStarted):
        session.state(_STARTED).set(time.monotonic())
        calls.set(0)
    elif isinstance(event, ToolEnded):
        calls.set(calls.get() + 1)
    elif event.result.outcome == "done" and (place := find_place(session.cwd)):
        append(session.harness, Turn(place.repository, place.branch, _work(session, event.result)))
        _remind(session, place)


def _work(session: Session, result: TurnResult) -> Work:
    return Work(
        session.id,
        str(session.folder / "messages.jsonl"),
        steps=result.steps,
        tool_calls=session.state(_CALLS).get(),
        seconds=round(time.monotonic() - session.state(_STARTED).get(), 2),
        input=result.usage.input,
        output=result.usage.output,
    )


def _remind(session: Session, place: Place) -> None:
    harness, reminded = session.harness, session.state(REMINDED)
    least = harness.settings(ScorecardSettings).nudge_min_turns
    if not (least and place.is_feature and session.answerer) or reminded.get() == place:
        return
    sessions = Ledger(ledger_path(harness)).open.get((place.repository, place.branch), {})
    if (turns := sum(work.turns for work in sessions.values())) >= least:
        reminded.set(place)
        how = "/ship pr or /scorecard close LABEL"
        text = f"That was turn {turns} on {place.branch}. When it is ready, close it with {how}."
        session.emit(Notice(printable(text), "info"))
