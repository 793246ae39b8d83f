"""The `auto` mode: a classifier or a reviewer model may allow a call that would ask."""

from types import ModuleType
from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import (
    Answer,
    Approval,
    Question,
    Record,
    Run,
    Session,
    Settings,
    hookimpl,
    in_mode,
)

from . import hooks
from .reviewing import review


class ReviewerSettings(Record, frozen=True):
    model: str | None = None
    timeout: Annotated[float, Meta(gt=0)] = 60


@hookimpl
def register_hookspecs() -> list[ModuleType]:
    return [hooks]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("reviewer", ReviewerSettings)]


@hookimpl(tryfirst=True)
def choose_model(session: Session, role: str) -> str | None:
    return session.harness.settings(ReviewerSettings).model if role == "reviewer" else None


@hookimpl
async def answer_question(session: Session, question: Question) -> Answer | None:
    if not isinstance(question, Approval) or not in_mode(session, "auto"):
        return None
    if any(isinstance(effect, Run) and effect.unguarded for effect in question.effects):
        return None  # Only a person lets a command out of the sandbox.
    return await review(session, question, session.harness.settings(ReviewerSettings).timeout)
