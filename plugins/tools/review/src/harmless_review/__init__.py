"""Code review: a diff for the model to read, and its findings saved with the session."""

from typing import Annotated, Literal

from msgspec import Meta

from harmless_hookspecs import (
    Effect,
    Read,
    Record,
    Session,
    Settings,
    StateKey,
    Tool,
    ToolError,
    ToolResult,
    Value,
    hookimpl,
    printable,
    tool,
    when,
)

from .changes import ReviewSettings, read_changes
from .subjects import describe_subject

__all__ = ["Review", "latest_review"]

_SEVERITIES = ("high", "medium", "low")


_MOST_FINDINGS = 100


class Finding(Record, frozen=True):
    severity: Literal["high", "medium", "low"]
    text: Annotated[str, Meta(pattern=r"\S", max_length=4000)]
    file: Annotated[str, Meta(max_length=1000)] | None = None
    line: Annotated[int, Meta(ge=1)] | None = None


class Review(Value, frozen=True):
    subject: str
    findings: tuple[Finding, ...]
    number: int
    """1 for the first review on this branch of the session."""
    version: int = 1


_LATEST = StateKey[Review | None]("review.latest", Review | None, lambda: None)


def latest_review(session: Session) -> Review | None:
    return session.state(_LATEST).get()


def _record(session: Session, subject: str, findings: tuple[Finding, ...]) -> Review:
    earlier = latest_review(session)
    ranked = sorted(findings, key=lambda finding: _SEVERITIES.index(finding.severity))
    review = Review(subject, tuple(ranked), earlier.number + 1 if earlier else 1)
    session.state(_LATEST).set(review)
    return review


def listing(review: Review) -> str:
    count = len(review.findings)
    lines = [f"Review of {review.subject}: {count or 'no'} finding{'s' * (count != 1)}."]
    for finding in review.findings:
        place = f"{finding.file}:{finding.line}" if finding.line else finding.file
        text = f"{place}  {finding.text.strip()}" if finding.file else finding.text.strip()
        lines.append(f"  {finding.severity:8}" + text.replace("\n", "\n" + " " * 10))
    return printable("\n".join(lines))


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("review", ReviewSettings)]


@hookimpl
@when(project=True)
def register_tools() -> list[Tool]:
    return [review]


def _effects(path: str | None = None, findings: object = None) -> list[Effect]:
    return [Read(path or ".")] if findings is None else []


@tool(effects=_effects)
async def review(
    session: Session,
    base: Annotated[str | None, "A branch: review base...HEAD"] = None,
    commit: Annotated[str | None, "Review this one commit"] = None,
    path: Annotated[str | None, "Only this file or folder"] = None,
    offset: Annotated[int, Meta(ge=0, le=50_000_000)] = 0,
    findings: tuple[Finding, ...] | None = None,
) -> ToolResult:
    """Get a git diff to review: by default, all that is not committed.

    Then call again with the same base or commit and all your findings ([] for none). That saves
    them, in place of earlier ones, and edits nothing.
    """
    if findings is None:
        return await read_changes(session, base, commit, path, offset)
    if len(findings) > _MOST_FINDINGS:
        raise ToolError(f"Give at most {_MOST_FINDINGS} findings: those that matter most.")
    return ToolResult(
        f"Saved. {listing(_record(session, describe_subject(base, commit), findings))}"
    )
