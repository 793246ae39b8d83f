"""Counting each turn under its branch, and closing the branch with a score for its evidence."""

import os
import time
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from harmless_hookspecs import (
    ConfigError,
    Notice,
    Record,
    Session,
    StateKey,
    ToolEnded,
    TurnEnded,
    TurnResult,
    TurnStarted,
    Value,
    each_text,
    printable,
)
from harmless_plumbing import common_git_folder, git_folder, git_text
from harmless_process import repository_root

from .ledger import Close, Evidence, Ledger, PullRequest, Quality, Turn, Work, append, ledger_path

_USUAL_BASES = ("main", "master", "trunk", "develop")
_STARTED = StateKey[float]("scorecard.started", float, time.monotonic, "process")
_CALLS = StateKey[int]("scorecard.calls", int, int, "process")


class Place(Value, frozen=True):
    repository: str
    """The main checkout, which its worktrees share."""
    branch: str
    is_feature: bool


def find_place(cwd: Path) -> Place | None:
    """Git is not started, since this runs after every turn."""
    if not (root := repository_root(cwd)):
        return None
    own, shared = git_folder(root), common_git_folder(root)
    branch = git_text(own / "HEAD").partition("ref: refs/heads/")[2]
    base = git_text(shared / "refs/remotes/origin/HEAD").partition("/origin/")[2]
    repository = shared.parent if shared.name == ".git" else shared
    name = os.fsencode(repository).decode(errors="replace")
    return Place(name, branch or "(detached)", branch not in ("", base, *_USUAL_BASES))


def require_place(cwd: Path) -> Place:
    if place := find_place(cwd):
        return place
    raise ConfigError("The scorecard counts by branch, and this folder is in no git repository.")


REMINDED = StateKey[Place | None]("scorecard.reminded", object, lambda: None, "process")


class ScorecardSettings(Record, frozen=True):
    enabled: bool = True
    quality_threshold: Annotated[int, Meta(ge=0, le=100)] = 80
    nudge_min_turns: Annotated[int, Meta(ge=0)] = 3
    """Turns on a feature branch before the reminder to close it. 0 is never."""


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


def grade(evidence: Evidence, opened: bool, threshold: int) -> Quality:
    required = {
        "readiness was blocked": 40 * bool(evidence.blockers),
        "the tests failed": 30 * (evidence.tests == "failed"),
        "the tests were not run": 15 * (evidence.tests == "not run"),
        "no pull request was opened or linked": 15 * (not opened),
    }
    deductions = {reason: points for reason, points in required.items() if points}
    shortfalls = list(deductions)
    if evidence.warnings:
        deductions["warnings"] = min(25, 5 * len(evidence.warnings))
    score = max(0, 100 - sum(deductions.values()))
    if score < threshold:
        shortfalls.append(f"the score is under {threshold}")
    return Quality(score, deductions, tuple(shortfalls))


def close_branch(
    session: Session, label: str, url: str | None, created: bool, readiness: dict[str, Any] | None
) -> PullRequest:
    harness, place = session.harness, require_place(session.cwd)
    key = place.repository, place.branch
    evidence = None if readiness is None else msgspec.convert(_storable(readiness), Evidence)
    earlier = Ledger(ledger_path(harness)).latest.get(key)
    if earlier and evidence and (known := earlier.close.evidence) and known.head == evidence.head:
        url = url or earlier.close.url
    threshold = harness.settings(ScorecardSettings).quality_threshold
    quality = grade(evidence, created or bool(url), threshold) if evidence else None
    append(harness, Close(*key, _storable(harness.scrub(label)), url, evidence, quality))
    session.state(REMINDED).set(None)
    return Ledger(ledger_path(harness)).latest[key]


def _storable(value: Any) -> Any:
    """A name that is not UTF-8 would make a line that cannot be read back."""
    return each_text(value, lambda text: text.encode(errors="replace").decode())
