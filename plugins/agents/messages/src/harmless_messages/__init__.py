"""Messages between sessions, in any process."""

from harmless_hookspecs import Tool, hookimpl

from .sending import LiveSession, Receipt, list_sessions, live_sessions, send, send_message

__all__ = ["LiveSession", "Receipt", "live_sessions", "send"]


@hookimpl
def register_tools() -> list[Tool]:
    return [list_sessions, send_message]
