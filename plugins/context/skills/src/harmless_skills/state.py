"""The settings, and what a session remembers."""

from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import Record, Session, StateKey, Value


class SkillSettings(Record, frozen=True):
    catalogue_tokens: Annotated[int, Meta(ge=100)] = 1000
    registry: str = ""


class Limit(Value, frozen=True):
    skill: str
    allowed: tuple[str, ...] | None = None
    """None is every tool."""
    disallowed: tuple[str, ...] = ()


class Loaded(Value, frozen=True):
    name: str
    text: str
    """As it was expanded, so that resuming runs no command again."""
    readable: tuple[str, ...] = ()
    """Its own folders, with links resolved."""
    limit: Limit | None = None
    by_user: bool = False
    version: int = 1


LOADED = StateKey[tuple[Loaded, ...]]("skills.loaded", tuple[Loaded, ...], tuple)
TURN_LIMITS = StateKey[tuple[Limit, ...]]("skills.turn_limits", tuple, tuple, "process")
STARTER_LIMITS = StateKey[tuple[Limit, ...]]("skills.handed", tuple[Limit, ...], tuple, "session")
"""The limits of the session that started this one as a task."""
ATTENDED = StateKey[bool]("skills.attended", bool, bool, "process")


def limits_of(session: Session) -> list[Limit]:
    """Its own and its ancestors', so that delegating gets round none."""
    own = [loaded.limit for loaded in session.state(LOADED).get() if loaded.limit]
    inherited = limits_of(session.parent) if session.parent else session.state(STARTER_LIMITS).get()
    return [*inherited, *own, *session.state(TURN_LIMITS).get()]
