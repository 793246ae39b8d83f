"""The hook by which a plugin adds a search engine."""

from collections.abc import Awaitable, Callable, Iterable, Sequence

from harmless_hookspecs import Harness, Session, Value, hookspec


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
