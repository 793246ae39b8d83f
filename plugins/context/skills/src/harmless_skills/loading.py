"""Loading and unloading."""

import os
from pathlib import Path

from harmless_assets import AssetError
from harmless_hookspecs import ConfigError, HarmlessError, Notice, Session, is_inside

from .catalogue import describe_limit
from .expansion import Expansion
from .guard import check_names
from .library import may_read
from .reading import LONGEST_FILE, Skill, read_document
from .state import LOADED, TURN_LIMITS, Limit, Loaded

_MOST_LOADED = 80_000
"""Characters. A compaction cannot shorten them, so past this the oldest skills go."""


async def expand_command(session: Session, skill: Skill, arguments: str) -> str:
    """A command is one prompt, and its limits end with the turn."""
    text = await _expand(session, skill, arguments)
    _limit_turn(session, Limit(skill.name, skill.allowed, skill.disallowed))
    return text


async def load(session: Session, skill: Skill, arguments: str, *, by_user: bool) -> None:
    """The kernel tells the model in a note, and again in the prompt after a compaction."""
    body = session.harness.scrub(await _expand(session, skill, arguments))  # It goes in the log.
    limit = None if skill.allowed is None else Limit(skill.name, skill.allowed)
    heading = (
        f"The skill {skill.name} is loaded, from {skill.path}. Its relative paths start at that "
        f"folder. Follow it for the task at hand, and when the user says /{skill.name}."
    )
    state, kept = session.state(LOADED), []
    for other in state.get():
        if other.name == skill.name:
            if _is_users_limit(other) and not by_user:
                by_user, limit = True, other.limit
        elif limit and other.limit and (by_user or not other.by_user):
            session.emit(Notice(f"The skill {skill.name} replaces {other.name}.", "info"))
        else:
            kept.append(other)
    for other in [other for other in kept if not other.limit]:
        if len(body) + sum(len(loaded.text) for loaded in kept) > _MOST_LOADED:
            kept.remove(other)
            session.emit(Notice(f"The skill {other.name} is unloaded to make room.", "info"))
    state.set((*kept, Loaded(skill.name, f"{heading}\n\n{body}", _readable(skill), limit, by_user)))
    _limit_turn(session, Limit(skill.name, disallowed=skill.disallowed))
    if limit:
        session.emit(Notice(f"{describe_limit(limit)} `/skill unload` lifts that.", "info"))
    session.refresh()


def unload(session: Session, name: str | None, *, by_user: bool) -> list[str]:
    """One skill, or with None all. Returns their names."""
    state = session.state(LOADED)
    loaded = state.get()
    wanted = name and name.lstrip("/").lower()
    going = [s for s in loaded if wanted in (None, s.name, s.name.rpartition(":")[2])]
    if name is not None and not going:
        names = ", ".join(skill.name for skill in loaded) or "none"
        raise ConfigError(f"The skill {name!r:.100} is not loaded. Loaded: {names}.")
    if not by_user and any(map(_is_users_limit, going)):
        raise HarmlessError("The user loaded that skill, so only they can lift its limit.")
    state.set(tuple(skill for skill in loaded if skill not in going))
    session.refresh()
    return [skill.name for skill in going]


def _is_users_limit(loaded: Loaded) -> bool:
    return loaded.by_user and loaded.limit is not None


def _limit_turn(session: Session, limit: Limit) -> None:
    state = session.state(TURN_LIMITS)
    if (limit.allowed is not None or limit.disallowed) and limit not in state.get():
        state.set((*state.get(), limit))
        session.refresh()


async def _expand(session: Session, skill: Skill, arguments: str) -> str:
    try:
        if not await may_read(session, skill):
            raise AssetError("a permission rule keeps it from being read")
        await check_names(session, "allowed-tools", skill.allowed or ())
        await check_names(session, "disallowed-tools", skill.disallowed)
        document, cut = read_document(skill.path, skill.source)
    except HarmlessError as error:
        raise HarmlessError(f"{skill.path} is not loaded: {str(error).rstrip('.')}.") from None
    text = await Expansion(session, skill, arguments).of(document.body or skill.description)
    return text + (f"\n[Cut at {LONGEST_FILE:,} characters. Read on in {skill.path}]" * cut)


def _readable(skill: Skill) -> tuple[str, ...]:
    """Not a folder that holds the home folder, as a careless link could make it."""
    source, home = skill.source, Path.home().resolve()
    own = os.path.dirname(skill.path) if skill.path.lower().endswith("/skill.md") else skill.path
    folders = [os.path.realpath(path) for path in (own, source.folder.root) if path]
    return tuple(
        folder
        for folder in folders
        if not is_inside(home, [folder])
        and (source.boundary is None or _is_below(folder, source.boundary))
    )


def _is_below(folder: str, boundary: Path) -> bool:
    """A link to the root of a repository does not open the whole of it."""
    return is_inside(folder, [boundary]) and not os.path.lexists(f"{folder}/.git")
