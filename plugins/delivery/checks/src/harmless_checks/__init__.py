"""Finds and runs a project's tests, fixes until they pass, and makes edits across files."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from harmless_core import lazy_exports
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
)
from harmless_plumbing import root_session

from . import hooks
from .settings import ChecksSettings
from .state import CONFIRMED, WRITTEN

if TYPE_CHECKING:
    from .discovery import find_checks
    from .running import run_checks
    from .values import Check, CheckResult

__all__ = ["Check", "CheckResult", "find_checks", "run_checks"]

_LAZY = {
    "Check": ".values",
    "CheckResult": ".values",
    "find_checks": ".discovery",
    "run_checks": ".running",
}

if not TYPE_CHECKING:
    __getattr__ = lazy_exports(__name__, _LAZY)


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("checks", ChecksSettings)]


@hookimpl
def around_tool(session: Session, effects: Sequence[Effect]) -> None:
    if paths := [effect.path for effect in effects if isinstance(effect, Write)]:
        root = root_session(session)
        written = root.state(WRITTEN).get()
        written.update(dict.fromkeys(paths, len(root.turns)))
        root.state(WRITTEN).set(written)


@hookimpl
def answer_question(session: Session, question: Question) -> Answer | None:
    """The user is not asked twice about one diff. Ask rules and protected paths still ask."""
    if not (isinstance(question, Approval) and question.call.name == "apply_patch"):
        return None
    return Answer(YES) if question.call.arguments == session.state(CONFIRMED).get() else None


@hookimpl(optionalhook=True)
async def project_checks(session: Session) -> list[str]:
    from .reminding import expected_checks

    return await expected_checks(session)


@hookimpl
def register_hookspecs() -> list[object]:
    return [hooks]
