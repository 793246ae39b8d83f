"""Closing a branch, with a score for the evidence that it has at that moment."""

from typing import Any

import msgspec

from harmless_hookspecs import Session
from harmless_plumbing import each_text

from .entries import Close, Evidence, Quality
from .ledger import Ledger, PullRequest, append, ledger_path
from .places import require_place
from .settings import ScorecardSettings
from .tracking import REMINDED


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
