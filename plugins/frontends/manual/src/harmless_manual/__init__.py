"""The Harmless manual and shell completion."""

from harmless_hookspecs import hookimpl

from .pages import index, page, topics

__all__ = ["index", "page", "topics"]


@hookimpl(optionalhook=True)
def find_page(topic: str, exact: bool) -> str | None:
    return None if exact and topic not in topics() else page(topic)
