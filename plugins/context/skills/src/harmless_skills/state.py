"""The settings, and what a session remembers."""

from typing import Annotated, Any

from msgspec import Meta

from harmless_hookspecs import KNOWN_WINDOW, Record, Session, StateKey, Value

_ASSUMED_WINDOW = 128_000


class SkillSettings(Record, frozen=True):
    catalogue_tokens: Annotated[int, Meta(ge=100)] | None = None
    inline_commands: bool = True
    disabled: tuple[str, ...] = ()
    """Names, or the full paths of their files."""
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


class Held(Value, frozen=True):
    """The hooks of a skill or a command that has been used."""

    name: str
    path: str
    digest: str
    """Of the file as it then was."""
    hooks: dict[str, Any]
    project: bool
    environment: dict[str, str]
    approved: bool
    """If not, the model loaded it with nobody to ask, and its hooks can only object."""
    version: int = 1


class Grant(Value, frozen=True):
    """What needs no question for the rest of a turn."""

    name: str
    rules: tuple[str, ...]
    readable: tuple[str, ...]


LOADED = StateKey[tuple[Loaded, ...]]("skills.loaded", tuple[Loaded, ...], tuple)
TURN_LIMITS = StateKey[tuple[Limit, ...]]("skills.turn_limits", tuple, tuple, "process")
STARTER_LIMITS = StateKey[tuple[Limit, ...]]("skills.handed", tuple[Limit, ...], tuple, "session")
"""The limits of the session that started this one as a task."""
HELD = StateKey[tuple[Held, ...]]("skills.hooks", tuple[Held, ...], tuple)
GUARDING = StateKey[tuple[Held, ...]]("skills.guards", tuple[Held, ...], tuple, "session", True)
"""Those of `HELD` that guard, kept where neither a rewind nor a fork loses them."""
STARTER_HOOKS = StateKey[tuple[Held, ...]](
    "skills.handed_hooks", tuple[Held, ...], tuple, "session"
)
TURN_GRANTS = StateKey[tuple[Grant, ...]]("skills.turn_grants", tuple, tuple, "process")
ATTENDED = StateKey[bool]("skills.attended", bool, bool, "process")


def limits_of(session: Session) -> list[Limit]:
    """Its own and its ancestors', so that delegating gets round none."""
    own = [loaded.limit for loaded in session.state(LOADED).get() if loaded.limit]
    inherited = limits_of(session.parent) if session.parent else session.state(STARTER_LIMITS).get()
    return [*inherited, *own, *session.state(TURN_LIMITS).get()]


def grants_of(session: Session) -> list[Grant]:
    """Its own and its ancestors', since a command may have subagents do its work."""
    return [
        *(grants_of(session.parent) if session.parent else ()),
        *session.state(TURN_GRANTS).get(),
    ]


async def window_of(session: Session) -> int:
    """In tokens."""
    known = session.state(KNOWN_WINDOW).get() or (await session.model()).info.context_window
    return known or _ASSUMED_WINDOW
