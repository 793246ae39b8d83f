"""A local ledger of pull requests and the evidence that they shipped with."""

from datetime import datetime
from typing import Any

from harmless_hookspecs import Session, Settings, ToolEnded, TurnEnded, TurnStarted, hookimpl, when

from . import hookspecs
from .ledger import Branched, append
from .tracking import ScorecardSettings, close_branch, require_place, track


@hookimpl
def register_hookspecs() -> list[Any]:
    return [hookspecs]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("scorecard", ScorecardSettings, ("enabled", "nudge_min_turns"))]


@hookimpl
@when(event=[TurnStarted, ToolEnded, TurnEnded], project=True, child=False)
def on_event(session: Session, event: TurnStarted | ToolEnded | TurnEnded) -> None:
    """A child's tokens are part of its parent's turn."""
    if session.harness.settings(ScorecardSettings).enabled:
        track(session, event)


@hookimpl(optionalhook=True)
def work_branched(session: Session, base: str, since: datetime) -> None:
    if session.harness.settings(ScorecardSettings).enabled:
        place = require_place(session.cwd)
        append(session.harness, Branched(place.repository, place.branch, base, since))


@hookimpl(optionalhook=True)
def pull_request_attempted(
    session: Session, title: str, url: str | None, created: bool, readiness: dict[str, Any]
) -> str | None:
    if not session.harness.settings(ScorecardSettings).enabled:
        return None
    from .views import closed_line  # noqa: PLC0415

    return closed_line(close_branch(session, title, url, created, readiness))
