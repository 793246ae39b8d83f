"""The `[sandbox]` table, and a session's level: the one that was named, or else its mode's."""

from typing import Literal, get_args

from harmless_hookspecs import ConfigError, Record, Session, StateKey, did_you_mean
from harmless_permissions import BaseMode, current_mode

Level = Literal["off", "workspace-write", "read-only"]
"""From the loosest to the strictest."""
LEVELS: tuple[Level, ...] = get_args(Level)
BY_MODE: dict[BaseMode, Level] = {
    "ask": "read-only",
    "accept-edits": "workspace-write",
    "auto": "workspace-write",
    "always-approve": "off",
}

Choice = Level | Literal["auto"] | None

# Neither follows a rewind, which would loosen the sandbox unasked.
CHOSEN = StateKey[Choice]("sandbox.level", Choice, lambda: None, "session", True)
_FLOOR = StateKey[Level]("sandbox.floor", Level, lambda: "off", "session", True)


class SandboxSettings(Record, frozen=True):
    level: Literal["auto", "off", "workspace-write", "read-only"] = "auto"
    """With "auto", the permission mode decides."""
    at_least: Level = "off"
    """While no level is named, no mode is looser than this. Unlike a level, it approves nothing."""
    may_leave: bool = True
    """Whether a command may ask to run `outside`."""
    backend: Literal["auto", "bubblewrap", "landlock", "sandbox-exec"] = "auto"
    writable: tuple[str, ...] = ()
    # Not looked up on PATH, which often holds a folder that confined commands can write to.
    bwrap: str = "/usr/bin/bwrap"


def sandbox_level(session: Session) -> Level:
    """The level of a command that runs with no question. A child's is never looser."""
    return named_level(session) or strictest(BY_MODE[current_mode(session)], least_level(session))


def least_level(session: Session) -> Level:
    """`sandbox.at_least`, unless the user has named a level."""
    least = session.harness.settings(SandboxSettings).at_least
    return "off" if least == "off" or named_level(session) else least


def runs_unasked(session: Session) -> bool:
    """Whether being confined is all that a command needs."""
    return bool(named_level(session)) or current_mode(session) != "ask"


def named_level(session: Session) -> Level | None:
    """It holds for every command, whatever the mode or the answer."""
    chosen = session.state(CHOSEN).get() or session.harness.settings(SandboxSettings).level
    floor = held_to(session)
    above = named_level(session.parent) if session.parent else "off"
    if chosen == "auto" or (chosen == "off" and above is None):
        level = strictest(floor, above or "off")
        return None if level == "off" else level
    return strictest(chosen, floor, above or "off")


def restrict_sandbox(session: Session, level: Level) -> None:
    """Hold a session and its children to this level or a stricter one, for good."""
    if level not in LEVELS:
        raise ConfigError(
            f"{level!r} is not a sandbox level.{did_you_mean(level, LEVELS)} "
            f"Use one of {', '.join(LEVELS)}."
        )
    floor = session.state(_FLOOR)
    floor.set(strictest(floor.get(), level))
    session.refresh()


def held_to(session: Session) -> Level:
    """What `restrict_sandbox` has set. Not even a yes lets a command out of it."""
    floor = session.state(_FLOOR).get()
    return strictest(floor, held_to(session.parent)) if session.parent else floor


def strictest(*levels: Level) -> Level:
    return max(levels, key=LEVELS.index)
