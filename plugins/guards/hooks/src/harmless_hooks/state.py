"""What is kept on a session."""

import asyncio
from collections.abc import Coroutine
from contextvars import ContextVar
from typing import Any

from msgspec import Struct

from harmless_assets import Hook, ScopedHooks
from harmless_hookspecs import Session, StateKey, ToolCall, Value


class HookOutcome(Value, frozen=True):
    objection: str = ""
    """Why a hook blocks what the event announced. Empty if none does."""
    halt: str = ""
    """Why a hook ends the turn, which it then does before the next request."""
    context: str = ""
    """Text for the model."""
    ask: str = ""
    """Why a person must approve the call."""
    allowed: tuple[dict[str, Any], ...] = ()
    """Each `tool_input` that a hook allowed."""
    updated_input: dict[str, Any] | None = None
    updated_output: Any = None


class Catalogue(Struct):
    """The hooks that run or ask. A session shares it with its children."""

    hooks: list[Hook] = []
    off: str = ""
    scoped: list[tuple[ScopedHooks, list[Hook]]] = []
    """Those of skills and agents that have been read so far."""


class Progress(Struct):
    opening: str = ""
    """The source of a SessionStart that has yet to fire."""
    started: bool = False
    compacted: bool = False
    turn: str = ""
    agent: str = ""
    """The name of a subagent's definition."""
    sent_back: bool = False
    """A hook has refused a stop in this turn."""
    stops_refused: int = 0
    """Since the model last called a tool."""
    spent: list[Hook] = []
    """Those that were to run `once`, and have."""
    variables: list[tuple[str, str | None, str | None]] = []
    """What CLAUDE_ENV_FILE changed: each name, and its value before and after."""
    transcribed: int = 0
    """How many messages the file at `transcript_path` has."""
    last_line: str | None = None
    halt: str = ""
    """Why a hook wants the turn to end."""
    heard: dict[str, tuple[ToolCall, HookOutcome]] = {}
    """By id: a call as PreToolUse hooks left it, and what they said."""
    protected: list[Hook] = []
    """Those whose scripts have been made protected paths."""
    tasks: set[asyncio.Task[Any]] = set()

    def spawn(self, work: Coroutine[Any, Any, Any]) -> None:
        self.tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self.tasks.discard)


CATALOGUE = StateKey[Catalogue | None](
    "hooks.catalogue", object, lambda: None, "process", inherited=True
)
PROGRESS = StateKey[Progress]("hooks.progress", object, Progress, "process")
AFTER_COMPACTION = StateKey[str]("hooks.after_compaction", str, str)

# A list, which is emptied when the hook ends: a task that outlives it is no longer part of it.
RUNNING: ContextVar[list[Hook] | None] = ContextVar("running hook", default=None)


def root_of(session: Session) -> Session:
    return root_of(session.parent) if session.parent else session
