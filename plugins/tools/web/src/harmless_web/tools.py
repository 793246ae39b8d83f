"""The tools, as the model and the guards see them."""

from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import Effect, Fetch, Session, ToolError, ToolResult, tool

from .addresses import check_without_lookup, host_of, parse_url
from .fetching import fetch
from .searching import chosen_engine, search


def _fetch_effects(session: Session, url: str) -> list[Effect]:
    host = host_of(parse_url(url))
    check_without_lookup(session, host)
    return [Fetch(host)]


@tool(effects=_fetch_effects, preview=lambda url: url, concurrent=True)
async def web_fetch(
    session: Session,
    url: str,
    offset: Annotated[Annotated[int, Meta(ge=0)], "the character to go on from"] = 0,
) -> ToolResult:
    """Read an http or https page as text. HTML becomes Markdown. A long page comes in parts."""
    return await fetch(session, url, offset)


async def _search_effects(session: Session, query: str) -> list[Effect]:
    if not query.strip():
        raise ToolError("the query is empty. Give some words to search for.")
    engine = await chosen_engine(session.harness)
    # Not its host name: a rule that lets pages be read from there must not let queries be sent.
    return [Fetch(f"the search engine '{engine.name}'")]


@tool(effects=_search_effects, preview=lambda query: query, concurrent=True)
async def web_search(session: Session, query: Annotated[str, Meta(max_length=500)]) -> str:
    """Search the web. Returns a title, a URL and a snippet for each hit."""
    return await search(session, query)
