"""The hook by which a plugin judges calls in place of the reviewer model."""

from collections.abc import Sequence

from harmless_hookspecs import Effect, Session, ToolCall, hookspec


@hookspec
def classify_call(session: Session, call: ToolCall, effects: Sequence[Effect]) -> str | None:
    """In the `auto` mode, return "allow" to run a call that would ask.

    The first answer stands. Any other answer, or raising, asks the person. With None from every
    plugin, the reviewer model decides.
    """
