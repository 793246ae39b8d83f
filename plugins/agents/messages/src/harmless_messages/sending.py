"""Leaving a message in a session's inbox."""

from harmless_hookspecs import (
    ConfigError,
    Harness,
    LiveStatus,
    Session,
    UserMessage,
    Value,
    live_status,
)

LONGEST_MESSAGE = 50_000

_ARRIVALS: dict[LiveStatus | None, str] = {
    "idle": "It is idle, and reads the message in its next turn.",
    "working": "It is working, and gets the message after its current step.",
    "waiting": "It waits for its user's answer, and gets the message after that.",
    None: "It is not open, and gets the message when it is resumed.",
}


class Receipt(Value, frozen=True):
    session: str
    status: LiveStatus | None
    """What the recipient was doing, or None if it is not open."""

    def __str__(self) -> str:
        return f"Sent to session {self.session[:8]}. {_ARRIVALS[self.status]}"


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
