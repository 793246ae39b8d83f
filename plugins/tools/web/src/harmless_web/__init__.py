"""Web search and fetching."""

from types import ModuleType

from harmless_hookspecs import Settings, Tool, hookimpl

from . import searching
from .download import WebSettings
from .duckduckgo import search
from .fetching import web_fetch
from .searching import Hit, SearchEngine, web_search

__all__ = ["Hit", "SearchEngine"]


@hookimpl
def register_hookspecs() -> list[ModuleType]:
    return [searching]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("web", WebSettings, safe_keys=("page_chars",))]


@hookimpl
def register_tools() -> list[Tool]:
    return [web_search, web_fetch]


@hookimpl(trylast=True)
def register_search_engines() -> list[SearchEngine]:
    return [SearchEngine("duckduckgo", search)]
