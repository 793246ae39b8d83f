"""The model's to-do list, which a tool writes and supervisors and frontends read."""

from typing import Literal

from .state import StateKey
from .values import Value

TodoStatus = Literal["pending", "in_progress", "completed", "cancelled"]
"""How far a to-do has come."""


class Todo(Value, frozen=True):
    """A to-do."""

    id: str
    content: str
    status: TodoStatus = "pending"
    depends: tuple[str, ...] = ()

    @property
    def is_open(self) -> bool:
        return self.status in ("pending", "in_progress")


TODOS = StateKey[tuple[Todo, ...]]("todo.items", tuple[Todo, ...], tuple)
"""The session's to-do list."""
