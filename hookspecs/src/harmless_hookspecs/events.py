"""What happens in a session, for frontends and observers."""

from typing import Literal

from .effects import Effect
from .messages import Message, ToolCall, ToolResult, Usage
from .questions import Answer, Question
from .values import Value, snake_case

Outcome = Literal["done", "aborted", "limit", "failed"]
"""How a turn ended."""


class TurnResult(Value, frozen=True):
    """What came of a turn."""

    outcome: Outcome
    text: str = ""
    """The model's last words in this turn."""
    error: str | None = None
    """Why the turn ended early."""
    exit_code: int = 0
    """0 done, 1 failed, 2 bad configuration, 3 limit, 4 `unapproved` calls, 130 aborted."""
    steps: int = 0
    usage: Usage = Usage(cost=0)
    """All that the turn spent, with its children and side requests."""
    unapproved: tuple[ToolCall, ...] = ()
    """Calls that needed an approval which nobody was there to give."""
    denied: tuple[ToolCall, ...] = ()
    """Calls that a guard or the user refused."""
    unsent: tuple[str, ...] = ()
    """Steering that had not reached the model when the turn ended early."""


class Event(Value, frozen=True, tag=snake_case):
    """Subclass it for a plugin's own events. As JSON, `type` is the class name in snake case."""


class Attended(Event, frozen=True):
    """An interactive frontend has put the session before a person, who may soon type."""


class OpenSession(Event, frozen=True):
    """A command asks the frontend to show a session, live or stored, or with no id a new one."""

    session_id: str | None = None
    project: str | None = None
    """The folder that the session belongs to, if that is not the current project."""
    draft: str = ""
    """Text to put in the input."""
    replaces: bool = False
    """The user is done with the session that asks, so it need not stay open."""


class ModelChanged(Event, frozen=True):
    """The model or the effort of the next request is another."""


class TurnStarted(Event, frozen=True):
    """A turn has begun. `turn` is its id."""

    turn: str


class TurnEnded(Event, frozen=True):
    """A turn is over, however it went."""

    turn: str
    result: TurnResult


class RequestStarted(Event, frozen=True):
    """A step's request is on its way to the model."""

    model: str
    changed_by: tuple[str, ...] = ()
    """The plugins whose `before_request` changed it."""


class TextDelta(Event, frozen=True):
    """The next piece of the reply's text."""

    text: str


class ReasoningDelta(Event, frozen=True):
    """The next piece of the model's reasoning."""

    text: str


class Retrying(Event, frozen=True):
    """The request failed and will be sent again. Discard the deltas since `RequestStarted`."""

    reason: str
    delay: float
    attempt: int


class RateLimits(Event, frozen=True):
    """A server said how much of its allowance is left."""

    connection: str
    headers: dict[str, str]
    """Its rate-limit headers as they came, with names in lower case."""


class MessageAdded(Event, frozen=True):
    """A prompt, note, reply or tool result is in the log."""

    message: Message


class ToolStarted(Event, frozen=True):
    """A call passed the gate."""

    call: ToolCall
    effects: tuple[Effect, ...]


class ToolProgress(Event, frozen=True):
    """How a running call is getting on, such as the end of a command's output."""

    call_id: str
    text: str
    """It replaces the text of the call's last such event."""


class ToolEnded(Event, frozen=True):
    """A call ended, or was refused without having started."""

    call: ToolCall
    result: ToolResult


class QuestionAsked(Event, frozen=True):
    """The session waits for a person."""

    question: Question


class QuestionAnswered(Event, frozen=True):
    """A person, a plugin or nobody has settled a question."""

    question: Question
    answer: Answer


class QuestionWithdrawn(Event, frozen=True):
    """The turn or the command that asked was cancelled."""

    question: Question


class HistoryChanged(Event, frozen=True):
    """The messages no longer begin as they did."""

    cause: Literal["rewind", "compaction"]


class Notice(Event, frozen=True):
    """Something that the user should know."""

    text: str
    level: Literal["info", "warning", "error"] = "warning"


class Output(Event, frozen=True):
    """What a command printed."""

    text: str
