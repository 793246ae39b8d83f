"""Code review: a diff for the model to read, and its findings saved with the session."""

from harmless_hookspecs import Settings, Tool, hookimpl, when

from .findings import Review, latest_review
from .settings import ReviewSettings
from .tools import review

__all__ = ["Review", "latest_review"]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("review", ReviewSettings)]


@hookimpl
@when(project=True)
def register_tools() -> list[Tool]:
    return [review]
