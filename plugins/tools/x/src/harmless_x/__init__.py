"""Searching X: posts, conversations and accounts."""

from harmless_hookspecs import Harness, Session, Settings, Tool, hookimpl

from .credentials import find_token
from .settings import XSettings
from .tools import x_keyword_search, x_thread_fetch, x_user_search


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("x", XSettings)]


@hookimpl
def register_tools() -> list[Tool]:
    return [x_keyword_search, x_thread_fetch, x_user_search]


@hookimpl
def session_opened(session: Session) -> None:
    """Mask the token before any tool can read it."""
    learn_secrets(session.harness)


@hookimpl(optionalhook=True)
def learn_secrets(harness: Harness) -> None:
    find_token(harness)
