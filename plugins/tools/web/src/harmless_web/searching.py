"""`web_search`, whatever the engine."""

from harmless_hookspecs import Harness, Session, ToolError
from harmless_plumbing import untrusted

from .download import limited
from .engines import SearchEngine
from .settings import WebSettings

_MOST_HITS = 10
_LONGEST_FIELD = 2000


async def chosen_engine(harness: Harness) -> SearchEngine:
    engines = await harness.hooks.merge("register_search_engines", SearchEngine, harness=harness)
    wanted = harness.settings(WebSettings).engine
    for engine in engines.values():
        if engine.name.lower() == wanted.lower():
            return engine
    names = ", ".join(engines)
    raise ToolError(f"web.engine is {wanted!r}, which no plugin provides. There is: {names}.")


async def search(session: Session, query: str) -> str:
    engine = await chosen_engine(session.harness)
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
