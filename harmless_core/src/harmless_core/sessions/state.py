"""Typed state on a session, and the keys that the kernel itself uses."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from harmless_hookspecs import Effort, HarmlessError, Notice, StateKey
from harmless_hookspecs.conversion import convert, to_stored

from .entries import StateChange
from .history import History

if TYPE_CHECKING:
    from .session import Session

T = TypeVar("T")

MODEL = StateKey[str | None]("core.model", str | None, lambda: None, "session", inherited=True)
EFFORT = StateKey[Effort | None]("core.effort", Effort | None, lambda: None, "session", True)
CWD = StateKey[str | None]("core.cwd", str | None, lambda: None, "session", inherited=True)
TOOLS = StateKey[list[str] | None]("core.tools", list[str] | None, lambda: None, "session", True)
TITLE = StateKey[str]("core.title", str, str, "session")
ORIGIN = StateKey[tuple[str, int, int] | None](
    "core.origin", tuple[str, int, int] | None, lambda: None, "session"
)
"""The id of the other program's session that this is a copy of, and its size and length then."""


def stored(history: History, key: StateKey[Any]) -> StateChange | None:
    states = history.session_state if key.scope == "session" else history.branch_state
    return states.get(key.name)


def has_state(session: "Session", names: Sequence[str]) -> bool:
    """Whether a session or one above it has a true value for one of these keys."""
    branch, whole = session.history.branch_state, session.history.session_state
    for name in names:
        change = whole.get(name) or branch.get(name)
        if (change and change.value) or session.transient.get(name):
            return True
    return session.parent is not None and has_state(session.parent, names)


class Slot(Generic[T]):
    def __init__(self, session: "Session", key: StateKey[T]) -> None:
        self._session = session
        self._key = key

    def get(self) -> T:
        session, key = self._session, self._key
        value: T
        if key.scope == "process":
            if key.name in session.transient:
                value = session.transient[key.name]
                return value
        elif change := stored(session.history, key):
            try:
                value = convert(change.value, key.type, stored=True)
            except ValueError as error:
                session.notify_once(Notice(f"The saved state {key.name!r} is ignored: {error}"))
            else:
                return value
        if key.inherited and session.parent:
            return session.parent.state(key).get()
        value = key.default()
        if key.scope == "process":
            session.transient[key.name] = value
        return value

    def set(self, value: T) -> None:
        session, key = self._session, self._key
        if key.scope == "process":
            session.transient[key.name] = value
            return
        try:
            change = StateChange(key.name, to_stored(value, key.type), key.scope, key.inherited)
        except ValueError as error:
            raise HarmlessError(f"The state {key.name!r} cannot be stored: {error}") from error
        if change != stored(session.history, key):
            session.log.append(change)
