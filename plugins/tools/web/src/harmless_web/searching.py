"""`web_search`, whatever the engine, and the hooks that the web tools call."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import Effect, Fetch, Harness, Session, ToolError, Value, hookspec, tool
from harmless_plumbing import untrusted

from .download import WebSettings, limited

_MOST_HITS = 10
_LONGEST_FIELD = 2000


class Hit(Value, frozen=True):
    title: str
    url: str
    snippet: str = ""


class SearchEngine(Value, frozen=True):
    name: str
    """What `web.engine` selects it by."""
    search: Callable[[Session, str], Awaitable[Sequence[Hit]]]
    """Given the query. Raises `ToolError` to fail."""


@hookspec
def register_search_engines(harness: Harness) -> Iterable[SearchEngine]:  # type: ignore[empty-body]
    """Add engines for `web_search`."""


@hookspec
def allows_private_host(session: Session, host: str) -> bool | None:
    """Answer True if the user has allowed, by name, this host of a private network.

    It cannot wait for anything.
    """


async def _chosen_engine(harness: Harness) -> SearchEngine:
    engines = await harness.hooks.merge("register_search_engines", SearchEngine, harness=harness)
    wanted = harness.settings(WebSettings).engine
    for engine in engines.values():
        if engine.name.lower() == wanted.lower():
            return engine
    names = ", ".join(engines)
    raise ToolError(f"web.engine is {wanted!r}, which no plugin provides. There is: {names}.")


async def _effects(session: Session, query: str) -> list[Effect]:
    if not query.strip():
        raise ToolError("the query is empty. Give some words to search for.")
    engine = await _chosen_engine(session.harness)
    # Not its host name: a rule that lets pages be read from there must not let queries be sent.
    return [Fetch(f"the search engine '{engine.name}'")]


@tool(effects=_effects, preview=lambda query: query, concurrent=True)
async def web_search(session: Session, query: Annotated[str, Meta(max_length=500)]) -> str:
    """Search the web. Returns a title, a URL and a snippet for each hit."""
    engine = await _chosen_engine(session.harness)
    async with limited(f"searching {engine.name}", session.harness.settings(WebSettings)):
        hits = await engine.search(session, query.strip())
    if not hits:
        return "No results."
    entries = [
        f"{number}. {_line(hit.title)}\n{_line(hit.url)}\n{_line(hit.snippet)}".strip()
        for number, hit in enumerate(hits[:_MOST_HITS], 1)
    ]
    more = f"\nThese are the first {_MOST_HITS} of {len(hits)}." if hits[_MOST_HITS:] else ""
    return untrusted("\n\n".join(entries), "the web") + more


def _line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST_FIELD else f"{line[:_LONGEST_FIELD]} [cut]"
