"""Loading and unloading, and what that changes at the gate: limits, and reading a skill's files."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from harmless_assets import AssetError, require_tool
from harmless_hookspecs import (
    Allow,
    ConfigError,
    Deny,
    Effect,
    HarmlessError,
    Notice,
    Read,
    Session,
    ToolCall,
    Verdict,
    is_inside,
)
from harmless_permissions import ToolList, parse_rule, split_item

from .catalogue import describe_limit
from .expansion import Expansion
from .library import may_read
from .reading import LONGEST_FILE, Skill, read_document
from .state import LOADED, TURN_LIMITS, Limit, Loaded, limits_of

_MOST_LOADED = 80_000
"""Characters. A compaction cannot shorten them, so past this the oldest skills go."""
_ALWAYS = ("skill", "describe_tools")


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


def judge(session: Session, call: ToolCall, effects: Sequence[Effect]) -> Verdict | None:
    for limit in limits_of(session):
        if not _within(session, limit, call, effects):
            return Deny(f"{describe_limit(limit)} {_way_out(session, limit)}")
    folders = [folder for loaded in session.state(LOADED).get() for folder in loaded.readable]
    if effects and all(isinstance(e, Read) and is_inside(e.path, folders) for e in effects):
        return Allow("it reads a loaded skill's own files")
    return None


async def check_names(session: Session, field: str, items: Iterable[str]) -> None:
    for item in items:
        try:
            await require_tool(session, split_item(item)[0], barred=field == "disallowed-tools")
        except AssetError as error:
            raise AssetError(f"in its {field}, {error}") from None
        parse_rule(item)


def _way_out(session: Session, limit: Limit) -> str:
    loaded = next((s for s in session.state(LOADED).get() if s.limit == limit), None)
    if loaded is None:
        return "That holds for this turn."
    if loaded.by_user:
        return "The user can lift that with /skill unload."
    return "When its work is done, unload it with the skill tool."


def _within(session: Session, limit: Limit, call: ToolCall, effects: Sequence[Effect]) -> bool:
    allowed = None if call.name in _ALWAYS else limit.allowed
    return ToolList(allowed, limit.disallowed).permits(session, call, effects)
