"""The terminal's extension points. Implement them with `@hookimpl(optionalhook=True)`."""

from collections.abc import Iterable, Sequence

from harmless_hookspecs import Effect, Session, ToolCall, hookspec


@hookspec
def status_items(session: Session) -> Iterable[str] | None:
    """Add a few words to the status line. Asked about once a second, so keep it quick."""


@hookspec
def holds_back(session: Session, call: ToolCall, effects: Sequence[Effect]) -> bool | None:
    """Answer True if a `!command` that asks must be confirmed, though the user typed it."""
