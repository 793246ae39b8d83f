"""Loading and unloading: the text, and the limits, approvals and hooks that come with it."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal

from harmless_assets import AssetError, require_tool
from harmless_hookspecs import (
    ConfigError,
    HarmlessError,
    Harness,
    Image,
    Notice,
    Session,
    Value,
    is_inside,
)
from harmless_permissions import parse_rule, split_item
from harmless_plumbing import attach_mentions

from .accounting import UNTRUSTED, consequences
from .catalogue import describe_limit
from .expansion import Expansion
from .guarding import held_by, hold, keep_held, require_running
from .library import may_read
from .reading import Skill, parse_skill, whole_text
from .state import LOADED, TURN_GRANTS, TURN_LIMITS, Grant, Limit, Loaded, window_of
from .trusting import is_trusted, model_may_use

Starter = Literal["user", "model", "agent"]
"""A trusted agent's definition may name skills, which it gets with their hooks and no approvals."""

_BYTES_A_TOKEN_OF_WINDOW = 1
"""So skills take about a quarter of it. A compaction cannot shorten them."""


class Expanded(Value, frozen=True):
    text: str
    images: tuple[Image, ...] = ()


async def expand_command(session: Session, skill: Skill, arguments: str, by: Starter) -> Expanded:
    """A command is one prompt, and its limits end with the turn."""
    skill, expanded = await _start(session, skill, arguments, by)
    _limit_turn(session, Limit(skill.name, skill.allowed, skill.disallowed))
    return expanded


async def load(session: Session, skill: Skill, arguments: str, by: Starter) -> tuple[Image, ...]:
    """The kernel tells the model in a note, and again in the prompt after a compaction."""
    skill, expanded = await _start(session, skill, arguments, by)
    body, by_user = session.harness.scrub(expanded.text), by != "model"  # It goes in the log.
    limit = None if skill.allowed is None else Limit(skill.name, skill.allowed)
    heading = (
        f"The skill {skill.name} is loaded, from {skill.path}. Its relative paths start at that "
        f"folder. Follow it for the task at hand, and when the user says /{skill.name}."
    )
    room, state, kept = await _room(session), session.state(LOADED), []
    for other in state.get():
        if other.name == skill.name:
            if _is_users_limit(other) and not by_user:
                by_user, limit = True, other.limit
        elif limit and other.limit and (by_user or not other.by_user):
            session.emit(Notice(f"The skill {skill.name} replaces {other.name}.", "info"))
        else:
            kept.append(other)
    for other in [other for other in kept if not other.limit]:
        if sum(len(text.encode()) for text in (body, *(each.text for each in kept))) > room:
            kept.remove(other)
            session.emit(Notice(f"The skill {other.name} is unloaded to make room.", "info"))
    state.set((*kept, Loaded(skill.name, f"{heading}\n\n{body}", _readable(skill), limit, by_user)))
    _limit_turn(session, Limit(skill.name, disallowed=skill.disallowed))
    if limit:
        session.emit(Notice(f"{describe_limit(limit)} `/skill unload` lifts that.", "info"))
    session.refresh()
    return expanded.images


def unload(session: Session, name: str | None, *, by_user: bool) -> list[str]:
    """One skill, or with None all. Returns their names. Only the user's unloading ends hooks."""
    loaded, held = session.state(LOADED).get(), held_by(session) if by_user else []
    wanted = name and name.lstrip("/").lower()
    names = list(dict.fromkeys([*(each.name for each in loaded), *(each.name for each in held)]))
    going = [each for each in names if wanted in (None, each, each.rpartition(":")[2])]
    if name is not None and not going:
        listing = ", ".join(names) or "none"
        raise ConfigError(f"The skill {name!r:.100} is not loaded. Loaded: {listing}.")
    if not by_user and any(_is_users_limit(skill) for skill in loaded if skill.name in going):
        raise HarmlessError("The user loaded that skill, so only they can lift its limit.")
    session.state(LOADED).set(tuple(skill for skill in loaded if skill.name not in going))
    grants = session.state(TURN_GRANTS)
    kept = () if by_user and not name else grants.get()
    grants.set(tuple(grant for grant in kept if grant.name not in going))
    if held:
        keep_held(session, [hooks for hooks in held if hooks.name not in going])
    session.refresh()
    return going


def _is_users_limit(loaded: Loaded) -> bool:
    return loaded.by_user and loaded.limit is not None


def _limit_turn(session: Session, limit: Limit) -> None:
    state = session.state(TURN_LIMITS)
    if (limit.allowed is not None or limit.disallowed) and limit not in state.get():
        state.set((*state.get(), limit))
        session.refresh()


async def _start(
    session: Session, listed: Skill, arguments: str, by: Starter
) -> tuple[Skill, Expanded]:
    """The file is read once more, so that what is used is what was checked."""
    harness = session.harness
    try:
        if not await may_read(session, listed):
            raise AssetError("a permission rule keeps it from being read")
        text, cut = whole_text(listed.path)
        skill, body = parse_skill(text, listed.path, listed.source, listed.linked)
        await _check_names(session, "allowed-tools", skill.allowed or ())
        await _check_names(session, "disallowed-tools", skill.disallowed)
        require_running(harness, skill)
    except HarmlessError as error:
        raise HarmlessError(f"{listed.path} is not loaded: {str(error).rstrip('.')}.") from None
    for key, why in consequences(skill).items():
        harness.warn(f"{skill.path}: its {key} is ignored, so {why}.")
    expansion, trusted = Expansion(session, skill, arguments), is_trusted(harness, skill, text)
    approved = await _is_approved(session, skill, by, trusted=trusted)
    rules = _rules(harness, skill, expansion) if approved and trusted and by != "agent" else ()
    grants = session.state(TURN_GRANTS)
    grants.set(
        (*grants.get(), Grant(skill.name, rules, _readable(skill) if skill.is_command else ()))
    )
    above = text.count("\n", 0, len(text) - len(body))
    body, rest = _fitted(skill, body or skill.description, above, await _room(session), cut=cut)
    filled = await expansion.of(body)
    hold(session, skill, text, by_user=by == "user", approved=approved)
    own = _readable(skill)

    def is_users(path: str) -> bool:
        vouched = by == "user" and trusted and path not in arguments
        return vouched or is_inside(session.resolve(path), own)

    images = await _attach(session, expansion.mentions(body), is_users)
    return skill, Expanded(filled + rest, images)


async def _is_approved(session: Session, skill: Skill, by: Starter, *, trusted: bool) -> bool:
    if not trusted and skill.approves:
        session.harness.warn(f"{skill.path}: its allowed-tools approve nothing: {UNTRUSTED}.")
    if by != "model" or not (trusted and (skill.approves or skill.hooks)):
        return by != "model"
    if not (approved := await model_may_use(session, skill)):
        session.harness.warn(
            f"The model loaded {skill.name}, so it approves nothing, and of its hooks only guards "
            f"run. To change that, type /{skill.name} or allow Skill({skill.name})."
        )
    return approved


def _rules(harness: Harness, skill: Skill, expansion: Expansion) -> tuple[str, ...]:
    rules = tuple(map(expansion.rule, skill.approves))
    for rule in rules:
        try:
            parse_rule(rule, True, skill.path)
        except ConfigError as error:
            harness.warn(f"{error} It approves nothing.")
    return rules


async def _room(session: Session) -> int:
    return await window_of(session) * _BYTES_A_TOKEN_OF_WINDOW


def _fitted(skill: Skill, body: str, above: int, room: int, *, cut: bool) -> tuple[str, str]:
    """As many lines as fit, and how to read the rest. `above` lines come before the body."""
    if len(data := body.encode()) <= room and not cut:
        return body, ""
    start = data[:room].decode(errors="ignore")
    start = start[: start.rfind("\n") + 1] or start
    line = above + start.count("\n") + 1
    return start, (
        f"\n\n[These instructions are too long for your window, and you have only their start. "
        f"Before you act on them, read the rest: {skill.path}, with offset={line}.]"
    )


async def _attach(
    session: Session, mentions: str, is_users: Callable[[str], bool]
) -> tuple[Image, ...]:
    if not (mentions and session.harness.has_project):
        return ()
    attached = await attach_mentions(session, mentions, is_users)
    # In prose, most words after an @ name no file.
    for receipt in (line for line in attached.receipts if not line.startswith("No such file")):
        session.emit(Notice(receipt, "info"))
    for failure in attached.failures:
        session.emit(Notice(failure))
        session.post(failure)
    await attached.post(session)
    return tuple(attached.images)


def _readable(skill: Skill) -> tuple[str, ...]:
    """Not a folder that holds the home folder, as a careless link could make it."""
    source, home = skill.source, Path.home().resolve()
    files = skill.path, os.path.realpath(skill.path)  # Some sets link only the file into place.
    own = [os.path.dirname(file) if file.lower().endswith("/skill.md") else file for file in files]
    folders = dict.fromkeys(os.path.realpath(path) for path in (*own, source.folder.root) if path)
    return tuple(
        folder
        for folder in folders
        if not is_inside(home, [folder])
        and (source.boundary is None or _is_below(folder, source.boundary))
    )


def _is_below(folder: str, boundary: Path) -> bool:
    """A link to the root of a repository does not open the whole of it."""
    return is_inside(folder, [boundary]) and not os.path.lexists(f"{folder}/.git")


async def _check_names(session: Session, field: str, items: Iterable[str]) -> None:
    for item in items:
        try:
            await require_tool(session, split_item(item)[0], barred=field == "disallowed-tools")
        except AssetError as error:
            raise AssetError(f"in its {field}, {error}") from None
        parse_rule(item)
