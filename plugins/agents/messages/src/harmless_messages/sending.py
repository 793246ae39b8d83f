"""Listing the sessions that are open in any process, and leaving a message for one."""

from contextlib import suppress
from typing import Annotated

from harmless_hookspecs import (
    Act,
    ConfigError,
    HarmlessError,
    Harness,
    LiveStatus,
    Records,
    Session,
    UserMessage,
    Value,
    live_status,
    tool,
)

LONGEST_MESSAGE = 50_000

_ARRIVALS: dict[LiveStatus | None, str] = {
    "idle": "It is idle, and reads the message in its next turn.",
    "working": "It is working, and gets the message after its current step.",
    "waiting": "It waits for its user's answer, and gets the message after that.",
    None: "It is not open, and gets the message when it is resumed.",
}


class LiveSession(Value, frozen=True):
    id: str
    status: LiveStatus
    title: str
    project: str | None
    """None for a chat."""
    parent: str | None
    """Set on a subagent."""


def live_sessions(harness: Harness) -> list[LiveSession]:
    """Oldest first. It reads their logs: for the status alone, poll `live_status`."""
    statuses = live_status(harness)
    summaries = []
    for session_id in statuses:
        # A session that closes with nothing said is gone from the disk.
        with suppress(OSError, HarmlessError):
            summaries.append(harness.read_session(session_id).summary)
    return [
        LiveSession(s.id, statuses[s.id], s.title, s.cwd if s.has_project else None, s.parent)
        for s in sorted(summaries, key=lambda summary: (summary.created_at, summary.id))
    ]


class Receipt(Value, frozen=True):
    session_id: str
    status: LiveStatus | None
    """What the recipient was doing, or None if it is not open."""

    def __str__(self) -> str:
        return f"Sent to session {self.session_id[:8]}. {_ARRIVALS[self.status]}"


def send(
    harness: Harness, to: str, text: str, *, sender: Session | str, wake: bool = False
) -> Receipt:
    """Send to an id, the start of one, or a title. With `wake`, an idle session starts a turn."""
    source = sender.strip() if isinstance(sender, str) else f"session {sender.id[:8]}"
    if source.casefold() in ("", "user"):
        raise ConfigError(f"A message cannot be from {source!r}. Give the sender's own name.")
    if not text.strip():
        raise ConfigError("The message is empty. Give the text to send.")
    if len(text) > LONGEST_MESSAGE:
        raise ConfigError(
            f"A message holds at most {LONGEST_MESSAGE:,} characters. "
            "Put the text in a file and send its path."
        )
    recipient = harness.read_session(to.strip()).summary.id
    if not isinstance(sender, str) and recipient == sender.id:
        raise ConfigError(f"{to!r} is this session. Name another one.")
    receipt = Receipt(recipient, live_status(harness).get(recipient))
    harness.send(recipient, UserMessage(harness.scrub(text), source=source), wake=wake)
    return receipt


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
