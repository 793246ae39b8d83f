"""The scorecard as figures and as text."""

from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from typing import Any

from harmless_hookspecs import counted, printable

from .ledger import Ledger, Outcome, PullRequest, Work
from .tracking import Place

_WEEKS = 26
_SHADES = "·░▒▓█"
_DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def open_branch(ledger: Ledger, place: Place) -> dict[str, Any]:
    sessions = ledger.open.get((place.repository, place.branch), {}).values()
    sums = {
        name: sum(getattr(work, name) for work in sessions)
        for name in ("turns", "input", "output", "tokens")
    }
    return {"repository": place.repository, "branch": place.branch, **sums}


def open_line(figures: Mapping[str, Any]) -> str:
    text = "Open on {branch}: turns {turns}, tokens {tokens:,} ({input:,} in, {output:,} out)"
    return printable(text.format_map(figures))


def totals(ledger: Ledger, place: Place | None) -> dict[str, Any]:
    closed = ledger.pull_requests
    good = [pr for pr in closed if pr.is_quality]
    scores = [pr.close.quality.score for pr in closed if pr.close.quality]
    return {
        "prs": len(closed),
        "quality_prs": len(good),
        "quality_rate": round(len(good) / len(scores), 3) if scores else None,
        "average_score": round(sum(scores) / len(scores), 1) if scores else None,
        "clean_ships": scores.count(100),
        "needs_follow_up": len(scores) - len(good),
        "tokens_per_quality_pr": sum(pr.tokens for pr in good) // len(good) if good else None,
        "open": place and open_branch(ledger, place),
        "days": dict(Counter(_day(pr) for pr in good)),
    }


def overview(figures: Mapping[str, Any], today: date) -> str:
    def shown(key: str, form: str) -> str:
        return "-" if figures[key] is None else format(figures[key], form)

    rows = {
        "Quality PRs": f"{figures['quality_prs']} of {figures['prs']}",
        "Quality rate": shown("quality_rate", ".0%"),
        "Average score": shown("average_score", "g"),
        "Clean ships": shown("clean_ships", ","),
        "Need follow-up": shown("needs_follow_up", ","),
        "Tokens per quality PR": shown("tokens_per_quality_pr", ","),
    }
    lines = [f"{name:<23}{value}" for name, value in rows.items()]
    lines += [open_line(figures["open"])] if figures["open"] else []
    return "\n".join([*lines, "", *grid(figures["days"], today)])


def grid(days: Mapping[str, int], today: date) -> list[str]:
    """A row for each weekday and a column for each week, ending with today."""
    first = today - timedelta(today.weekday(), weeks=_WEEKS - 1)
    lines = [f"Quality PRs by day, since {first}"]
    for offset, name in enumerate(_DAYS):
        dates = (first + timedelta(offset, weeks=week) for week in range(_WEEKS))
        cells = (_SHADES[min(days.get(str(day), 0), 4)] for day in dates if day <= today)
        lines.append(f"{name} {' '.join(cells)}")
    return [*lines, "    · 0  ░ 1  ▒ 2  ▓ 3  █ 4 or more"]


def closed_line(pr: PullRequest) -> str:
    quality = pr.close.quality
    reasons = f" ({'; '.join(quality.shortfalls)})" if quality and quality.shortfalls else ""
    return f"Scorecard entry {pr.number}: {_standing(pr)}{reasons}."


def listed(pr: PullRequest) -> str:
    close = pr.close
    hints = [close.branch, f"{pr.tokens:,} tokens", counted(len(pr.sessions), "session")]
    hints += ["ship record"] if close.evidence and close.evidence.record else []
    title = f"{pr.number:>3}  {_day(pr)}  {_standing(pr)}  {close.label}"
    return _text([title, f"     {', '.join(hints)}"])


def audit(pr: PullRequest) -> str:
    close = pr.close
    lines = [
        f"{pr.number}. {close.label}",
        f"Closed {_day(pr)} on {close.branch} in {close.repository}",
        f"Pull request: {close.url or 'none'}",
        f"Standing: {_standing(pr)}",
    ]
    if quality := close.quality:
        lines += [f"  -{points} {reason}" for reason, points in quality.deductions.items()]
        lines += [f"Does not count: {reason}" for reason in quality.shortfalls]
    if evidence := close.evidence:
        lines += [f"Commit: {evidence.head[:10] or 'none'}", f"Tests: {evidence.tests}"]
        lines += [f"Blocker: {text}" for text in evidence.blockers]
        lines += [f"Warning: {text}" for text in evidence.warnings]
        lines += [f"Ship record: {evidence.record}"] if evidence.record else []
    for work in pr.sessions.values():
        lines += [_work_line(work), f"  {work.log}"]
    for seen in pr.verifications:
        lines.append(f"Verified {seen.at.astimezone():%Y-%m-%d %H:%M}: {remote(seen.outcome)}")
    return _text(lines)


def remote(outcome: Outcome) -> str:
    merge = outcome.mergeable if outcome.mergeable == "mergeable" else f"merge {outcome.mergeable}"
    return printable(f"{outcome.state}, checks {outcome.checks}, review {outcome.review}, {merge}")


def _work_line(work: Work) -> str:
    return (
        f"Session {work.session}: turns {work.turns}, steps {work.steps}, "
        f"tool calls {work.tool_calls}, {work.seconds:.1f} s, {work.tokens:,} tokens"
    )


def _standing(pr: PullRequest) -> str:
    if pr.close.quality is None:
        return "not scored"
    return f"{pr.close.quality.score}/100, {'quality' if pr.is_quality else 'needs follow-up'}"


def _day(pr: PullRequest) -> str:
    return str(pr.close.at.astimezone().date())


def _text(lines: Iterable[str]) -> str:
    return "\n".join(printable(line).replace("\n", "\\n") for line in lines)
