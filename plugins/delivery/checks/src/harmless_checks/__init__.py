"""Finds and runs a project's tests, fixes until they pass, and makes edits across files."""

from collections.abc import Sequence

from harmless_hookspecs import (
    YES,
    Answer,
    Approval,
    Effect,
    Question,
    Session,
    Settings,
    Write,
    hookimpl,
    when,
)
from harmless_plumbing import root_session

from . import discovery
from .discovery import Check, concerns, configured, find_checks
from .running import CheckResult, prompt_before_checks, run_checks
from .settings import CONFIRMED, TO_FOLLOW, USED, WRITTEN, ChecksSettings

__all__ = ["Check", "CheckResult", "find_checks", "prompt_before_checks", "run_checks"]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("checks", ChecksSettings)]


@hookimpl
@when(effect=Write)
def around_tool(session: Session, effects: Sequence[Effect]) -> None:
    if paths := [effect.path for effect in effects if isinstance(effect, Write)]:
        root = root_session(session)
        written = root.state(WRITTEN).get()
        written.update(dict.fromkeys(paths, len(root.turns)))
        root.state(WRITTEN).set(written)


@hookimpl
@when(state=CONFIRMED)
def answer_question(session: Session, question: Question) -> Answer | None:
    """The user is not asked twice about one diff. Ask rules and protected paths still ask."""
    if not (isinstance(question, Approval) and question.call.name == "apply_patch"):
        return None
    return Answer(YES) if question.call.arguments == session.state(CONFIRMED).get() else None


@hookimpl(optionalhook=True)
async def project_checks(session: Session) -> list[str]:
    """Those that the supervisor should expect after this turn's edits."""
    remind = session.harness.settings(ChecksSettings).remind
    if remind == "never":
        return []
    if checks := configured(session.harness):
        return [check.command for check in checks]
    if remind == "used" and not session.state(USED).get():
        return []
    written = session.state(WRITTEN).get()
    paths = [path for path, turn in written.items() if turn == len(session.turns)]
    return [
        check.runner if check.name in ("pytest", "unittest") else check.command
        for check in await find_checks(session)
        if any(concerns(check, path) for path in paths)
    ]


@hookimpl(optionalhook=True)
def checks_to_follow(session: Session) -> bool:
    return session.state(TO_FOLLOW).get()


@hookimpl
def register_hookspecs() -> list[object]:
    return [discovery]
