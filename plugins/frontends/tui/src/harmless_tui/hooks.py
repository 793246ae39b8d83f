"""The terminal's extension points. Implement them with `@hookimpl(optionalhook=True)`."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any

from harmless_hookspecs import Effect, Session, ToolCall, hookspec


@hookspec
def status_items(session: Session) -> Iterable[str] | None:
    """Add a few words to the status line. Asked about once a second, so keep it quick."""


@hookspec
def status_rows(session: Session) -> Iterable[str] | None:
    """Add whole rows above the status line, which may have colours. Asked as often."""


@hookspec
def holds_back(session: Session, call: ToolCall, effects: Sequence[Effect]) -> bool | None:
    """Answer True if a `!command` that asks must be confirmed, though the user typed it."""


@hookspec
def send_to_background(session: Session) -> None:
    """The user pressed Ctrl-B: stop waiting for the session's commands, and let them run on."""


@hookspec
def find_session_browser() -> Callable[..., Awaitable[Any]] | None:
    """Give the full-screen view for `/dashboard`: a function like the dashboard's `browse`."""


@hookspec
def find_page(topic: str, exact: bool) -> str | None:
    """Give the Markdown for `/help TOPIC`. With none, raise `HarmlessError` unless `exact`."""
