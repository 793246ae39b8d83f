"""Self-contained web pages from Markdown and HTML."""

from harmless_hookspecs import Settings, Tool, hookimpl, when

from .markup import clean_html, markdown_to_html
from .publishing import PublishSettings, publish

__all__ = ["PublishSettings", "clean_html", "markdown_to_html"]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("publish", PublishSettings)]


@hookimpl
@when(project=True)
def register_tools() -> list[Tool]:
    return [publish]
