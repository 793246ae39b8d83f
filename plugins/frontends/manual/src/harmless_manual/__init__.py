"""The Harmless manual and shell completion."""

from typing import TYPE_CHECKING

from harmless_core import lazy_exports
from harmless_hookspecs import hookimpl

if TYPE_CHECKING:
    from .pages import index, page, topics
else:
    __getattr__ = lazy_exports(__name__, dict.fromkeys(("index", "page", "topics"), ".pages"))

__all__ = ["index", "page", "topics"]


@hookimpl(optionalhook=True)
def find_page(topic: str, exact: bool) -> str | None:
    from .pages import page, topics

    return None if exact and topic not in topics() else page(topic)
