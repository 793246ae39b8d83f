"""`list_sessions` and `send_message`."""

from typing import Annotated

from harmless_hookspecs import Act, Records, Session, tool

from .directory import live_sessions
from .sending import send


@tool(effects=[Records("list the other sessions")])
def list_sessions(session: Session) -> object:
    """List the other open sessions, each of them idle, working, or waiting for its user."""
    others = [other for other in live_sessions(session.harness) if other.id != session.id]
    return others or "No other session is open."


@tool(effects=[Act("send a message to another session", like="edit")])
def send_message(sender: Session, session: Annotated[str, "Its id or title."], text: str) -> str:
    """Send text to another session, labelled as from this one.

    It starts no turn there, so do not wait for a reply.
    """
    return str(send(sender.harness, session, text, sender=sender))
