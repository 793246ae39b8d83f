"""Searching X: posts, conversations and accounts."""

from harmless_hookspecs import Harness, Settings, Tool, hookimpl, when

from .api import VARIABLE, XSettings, find_token
from .queries import x_keyword_search, x_thread_fetch, x_user_search


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("x", XSettings)]


@hookimpl
def register_tools() -> list[Tool]:
    return [x_keyword_search, x_thread_fetch, x_user_search]


@hookimpl(optionalhook=True)
@when(variable=[VARIABLE, "NETRC"])
@when(file="~/.netrc")
def learn_secrets(harness: Harness) -> None:
    find_token(harness)
