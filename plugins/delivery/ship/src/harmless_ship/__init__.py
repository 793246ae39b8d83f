"""Checks that a change is ready, then commits, pushes and opens a pull request."""

from typing import Any

import msgspec

from harmless_hookspecs import YES, Answer, Approval, Question, Run, Session, Settings, hookimpl

from . import hookspecs
from .gate import AGREED, ShipSettings
from .github import view
from .readiness import assess
from .repository import Repository


@hookimpl
def register_hookspecs() -> list[Any]:
    return [hookspecs]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("ship", ShipSettings)]


@hookimpl(tryfirst=True)
def answer_question(question: Question) -> Answer | None:
    if not isinstance(question, Approval):
        return None
    lines = {effect.command for effect in question.effects if isinstance(effect, Run)}
    # A check's command may come wrapped in a change of folder.
    known = all(any(agreed in line for agreed in AGREED.get()) for line in lines)
    return Answer(YES, by="ship") if lines and known else None


@hookimpl(optionalhook=True)
async def assess_readiness(session: Session, tests: bool, yes: bool) -> Any:
    return msgspec.to_builtins(await assess(Repository(session), tests=tests, yes=yes))


@hookimpl(optionalhook=True)
async def view_pull_request(session: Session, url: str) -> Any:
    return msgspec.to_builtins(await view(session, url))
