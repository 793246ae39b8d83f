"""Typed state that a plugin keeps on a session."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Generic, Literal, Protocol, TypeVar

from .conversion import checking, libraries, require_enforceable
from .values import Value

T = TypeVar("T")


class StateKey(Value, Generic[T], frozen=True):
    """`TODOS = StateKey[list[str]]("todo.items", list[str], list)`"""

    name: str
    """Start it with the plugin's name."""
    type: Any
    """What a stored value is read back as: any type that a tool's argument may have."""
    default: Callable[[], T]
    scope: Literal["branch", "session", "process"] = "branch"
    """`branch` follows fork and rewind. `session` survives rewind and is not forked.
    `process` is never stored, so it can hold anything."""
    inherited: bool = False
    """A child sees its parent's current value until it sets its own. Use it for restrictions."""

    def __post_init__(self) -> None:
        if self.scope != "process":
            with suppress(NameError), checking(f"The state {self.name!r}"):
                require_enforceable(self.type)
                if "secret" in libraries(self.type):
                    raise TypeError('a secret is never stored. Use scope="process".')


class State(Protocol[T]):
    """One key's value in one session, from `session.state(KEY)`."""

    def get(self) -> T: ...

    def set(self, value: T) -> None:
        """Store a value. Changing one in place stores nothing."""
