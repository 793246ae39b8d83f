"""Code review: a diff for the model to read, and its findings saved with the session."""

from typing import Annotated

from harmless_hookspecs import (
    Effect,
    Read,
    Session,
    Settings,
    Tool,
    ToolError,
    ToolResult,
    hookimpl,
    tool,
    when,
)

from .changes import ReviewSettings, read_changes
from .findings import Finding, Review, latest_review, listing, record
from .subjects import describe_subject

__all__ = ["Review", "latest_review"]


_MOST_FINDINGS = 100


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
    findings: tuple[Finding, ...] | None = None,
) -> ToolResult:
    """Get a git diff to review: by default, all that is not committed.

    Then call again with the same base or commit and all your findings ([] for none). That saves
    them, in place of earlier ones, and edits nothing.
    """
    if findings is None:
        return await read_changes(session, base, commit, path)
    if len(findings) > _MOST_FINDINGS:
        raise ToolError(f"Give at most {_MOST_FINDINGS} findings: those that matter most.")
    return ToolResult(
        f"Saved. {listing(record(session, describe_subject(base, commit), findings))}"
    )
