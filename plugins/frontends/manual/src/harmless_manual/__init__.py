"""The Harmless manual and shell completion."""

from harmless_hookspecs import Harness, hookimpl

from .pages import index, page, topics
from .usage import short_usage

__all__ = ["index", "page", "topics"]


@hookimpl
async def short_help(harness: Harness) -> str:
    return await short_usage(harness)


@hookimpl(optionalhook=True)
def find_page(topic: str, exact: bool) -> str | None:
    return None if exact and topic not in topics() else page(topic)
