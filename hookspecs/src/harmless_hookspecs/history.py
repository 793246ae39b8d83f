"""What a session's log adds up to."""

from collections.abc import Callable, Sequence
from pathlib import Path

from .messages import Message, Usage, UserMessage
from .values import Value


class Turn(Value, frozen=True):
    """A point that a session can be rewound to or forked from."""

    id: str
    prompt: str
    start: int = 0
    """The index of its first message in the transcript."""
    at: str = ""
    """When it began, in ISO 8601."""


class Spend(Value, frozen=True, tag="spend"):
    """What one request cost, whether a step, a broken attempt, a side request or a child's."""

    usage: Usage
    model: str
    role: str | None = None
    """None for a step of the session itself, "child" for a child's, or a side request's role."""


class SessionSummary(Value, frozen=True):
    """What a listing shows of a stored session."""

    id: str
    cwd: str
    """The project. `harness.reopen` takes it, for a chat too."""
    title: str = ""
    model: str | None = None
    parent: str | None = None
    """Set on a child session."""
    created_at: str = ""
    updated_at: str = ""
    turns: int = 0
    usage: Usage = Usage(cost=0)
    has_project: bool = True
    last_prompt: str = ""
    """The start of it, for a preview. So is `last_reply`."""
    last_reply: str = ""
    version: int = 1
    background: bool = False
    """Whether a program started it for work of its own, such as a task."""
    program: str = ""
    """The other program that has it, if it is not ours. Its turns and usage are then unknown."""


class Summarised(Value, frozen=True):
    """From here on, a summary stands for all but the last `keep` messages."""

    summary: str
    keep: int = 0


class OutsideSession(Value, frozen=True):
    """A session that another program stored."""

    summary: SessionSummary
    """Its id is a UUID, and it names the `program`. The kernel masks and shortens its texts."""
    size: int
    """A number that changes when the session does."""
    read: Callable[[], Sequence[Message | Summarised]]
    """Gives the current branch, in a thread. The kernel masks it and pairs calls with results."""


class StoredSession(Value, frozen=True):
    """A session as its log stood when it was read."""

    summary: SessionSummary
    folder: Path
    transcript: tuple[Message, ...]
    turns: tuple[Turn, ...]
    spending: tuple[Spend, ...]
    pending: tuple[UserMessage, ...] = ()
    """What waits in its inbox, oldest first."""
