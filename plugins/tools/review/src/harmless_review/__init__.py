"""Code review: a diff for the model to read, and its findings saved with the session."""

from typing import TYPE_CHECKING

from harmless_core import lazy_exports
from harmless_hookspecs import Session, Settings, Tool, hookimpl

from .settings import ReviewSettings

__all__ = ["Review", "latest_review"]

if TYPE_CHECKING:
    from .findings import Review, latest_review
else:
    __getattr__ = lazy_exports(__name__, dict.fromkeys(__all__, ".findings"))


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("review", ReviewSettings)]


@hookimpl
def register_tools(session: Session) -> list[Tool]:
    from .tools import review

    return [review] if session.harness.has_project else []
