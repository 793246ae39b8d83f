"""What the router keeps on a session."""

from typing import Any

from msgspec import Struct

from harmless_hookspecs import Effort, Session, StateKey, Tier, Value


class ModelAndEffort(Value, frozen=True):
    """What a session runs on."""

    model: str
    effort: Effort | None = None

    def __str__(self) -> str:
        return f"{self.model} at {self.effort} effort" if self.effort else self.model


class Move(Value, frozen=True):
    tier: Tier
    origin: ModelAndEffort
    """What the user had, before the router first moved the session."""


class Progress(Struct):
    awaits_prompt: bool = False
    """A turn has begun, so the next message is its task and not steering."""
    switching: bool = False
    """The router itself is changing the model."""
    fallback: tuple[ModelAndEffort, Move | None] | None = None
    """Where to return to, until the new model has answered once."""


MOVE = StateKey[Move | None]("router.move", Move | None, lambda: None, "session", inherited=True)
HELD = StateKey[bool | None]("router.held", bool | None, lambda: None, "session", inherited=True)
BAD_CALLS = StateKey[str]("router.fumble", str, str)
PROGRESS = StateKey[Progress]("router.progress", Any, Progress, "process")


def is_held(session: Session) -> bool:
    """Whether the user chose the model, which the router then leaves alone."""
    held = session.state(HELD).get()
    return session.harness.source_of("model") == "flag" if held is None else held
