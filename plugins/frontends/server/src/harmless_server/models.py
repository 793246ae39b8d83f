"""What clients send and what they get. The OpenAPI document follows from these."""

from typing import Annotated, Any

import msgspec
from pydantic import AfterValidator, BaseModel
from starlette.responses import JSONResponse

from harmless_hookspecs import (
    ConfigError,
    Event,
    HarmlessError,
    Harness,
    Message,
    MessageAdded,
    Reply,
    Session,
    SessionInUse,
    SessionSummary,
    Usage,
    replace,
    to_json,
)


def _require_words(message: str) -> str:
    if not message.strip():
        raise ValueError("it is empty")
    return message


class Text(BaseModel, extra="forbid"):
    message: Annotated[str, AfterValidator(_require_words)]


class Chat(Text):
    session: str | None = None
    profile: str | None = None
    provider: str | None = None
    model: str | None = None


class Answer(BaseModel, extra="forbid"):
    id: str
    choice: str | None = None
    text: str = ""


class Status(BaseModel):
    session: str
    profile: str | None
    title: str
    model: str | None
    usage: Usage
    busy: bool = False
    in_turn: bool = False
    mode: str | None = None
    grants: list[str] = []


class Snapshot(Status):
    messages: list[Message]
    partial: dict[str, str] = {"text": "", "reasoning": ""}
    running: list[str] = []
    questions: list[dict[str, Any]] = []
    asides: list[dict[str, Any]] = []
    last_event_id: str | None = None


class SessionRow(SessionSummary, frozen=True):
    busy: bool = False
    waiting: bool = False


class Sessions(BaseModel):
    sessions: list[SessionRow]


class Identity(BaseModel, from_attributes=True):
    name: str
    description: str


class Profiles(BaseModel):
    profiles: list[Identity]
    default: str | None
    project: str


class Offer(BaseModel):
    name: str
    models: list[str]
    error: str | None


class Models(BaseModel):
    providers: list[Offer]
    default: str | None


class Command(BaseModel):
    name: str
    help: str


class Commands(BaseModel):
    commands: list[Command]


class Aborted(BaseModel):
    aborted: bool


class Failure(BaseModel):
    error: str


def plain(value: object) -> dict[str, Any]:
    made: dict[str, Any] = msgspec.to_builtins(value, enc_hook=str)
    return made


def shown(harness: Harness, message: Message) -> Message:
    if isinstance(message, Reply):
        message = replace(message, payload=None)  # It is for its vendor alone, and may be large.
    return replace(message, text=harness.scrub(message.text))


def child_field(speaker: Session) -> dict[str, Any]:
    return {"child": {"id": speaker.id, "title": speaker.title}} if speaker.parent else {}


def event_data(speaker: Session, event: Event) -> dict[str, Any]:
    if isinstance(event, MessageAdded):
        event = MessageAdded(shown(speaker.harness, event.message))
    return plain(event) | child_field(speaker)


class Refused(HarmlessError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def status_of(error: HarmlessError) -> int:
    if isinstance(error, Refused):
        return error.status
    return (
        409 if isinstance(error, SessionInUse) else 400 if isinstance(error, ConfigError) else 422
    )


class Json(JSONResponse):
    def render(self, content: object) -> bytes:
        return to_json(content).encode()
