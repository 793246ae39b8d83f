"""A skill's `hooks:`. They hold from its loading until the user unloads it."""

import hashlib
import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from harmless_assets import AssetError, ScopedHooks, claude_settings
from harmless_hookspecs import HarmlessError, Harness, Session, Settings, each_text
from harmless_plumbing import file_stamp

from .reading import GUARDS, Skill, hooks_in, whole_text
from .state import GUARDING, HELD, STARTER_HOOKS, Held
from .trusting import needs_trust

_SWITCHES = ("enabled", "settings_json", "claude_settings")


def scoped_hooks(harness: Harness, skill: Skill, text: str) -> ScopedHooks:
    own, folder = os.path.dirname(skill.path), skill.source.folder
    # As in Claude Code, a skill that is in no bundle is its own plugin root.
    folders = {
        "CLAUDE_SKILL_DIR": own,
        "CLAUDE_PLUGIN_ROOT": folder.root or own,
        "CLAUDE_PLUGIN_DATA": folder.data,
        "PYTHONPYCACHEPREFIX": folder.data and folder.data / "pycache",
    }
    environment = {name: str(path) for name, path in folders.items() if path}
    return ScopedHooks(
        Path(skill.path), text, skill.hooks, needs_trust(harness, skill), environment
    )


def require_running(harness: Harness, skill: Skill) -> None:
    """Or the model would announce a guard that is not there."""
    if skill.hooks and (reason := why_hooks_are_off(harness)):
        if skill.guards:
            raise AssetError(f"it guards with hooks, and {reason}")
        harness.warn(f"{skill.path} goes on without its hooks: {reason}.")


def why_hooks_are_off(harness: Harness) -> str:
    if not any(each.name == "hooks" and each.status == "loaded" for each in harness.plugins):
        return "the hooks plugin is off; run `harmless plugin enable hooks`"
    given, files, off = "", True, ""
    if any(harness.source_of(f"hooks.{key}") != "default" for key in _SWITCHES):
        tables = harness.hooks.at_once("register_settings", {}, [Settings])
        own = next(harness.settings(t.model) for each in tables for t in each if t.table == "hooks")
        if not own.enabled:
            return "the setting hooks.enabled is false"
        given, files = own.settings_json, own.claude_settings
    for file in claude_settings(harness, given, files=files):
        with suppress(HarmlessError):
            data = file.foreign_json() if file.trusted else None
            if isinstance(data, dict) and "disableAllHooks" in data:
                off = f"{file.path} has disableAllHooks" * (data["disableAllHooks"] is True)
    return off


def hold(session: Session, skill: Skill, text: str, *, by_user: bool, approved: bool) -> None:
    """Only the user's loading replaces the hooks that an earlier version of the file had."""
    before, digest = held_by(session), _digest(text)
    same = [held for held in before if (held.name, held.digest) == (skill.name, digest)]
    kept = [h for h in before if h not in same and not (by_user and h.name == skill.name)]
    if skill.hooks:
        scoped = scoped_hooks(session.harness, skill, text)
        hooks = each_text(skill.hooks, session.harness.scrub)  # It goes in the log.
        approved = approved or any(held.approved for held in same)
        facts = scoped.project, scoped.environment, approved
        kept.append(Held(skill.name, skill.path, digest, hooks, *facts))
    if kept != before:
        keep_held(session, kept)


def held_by(session: Session) -> list[Held]:
    """Of the skills that it has loaded itself."""
    held = session.state(HELD).get()
    guarding = () if session.parent else session.state(GUARDING).get()
    return [*held, *(each for each in guarding if each not in held)]


def keep_held(session: Session, held: list[Held]) -> None:
    session.state(HELD).set(tuple(held))
    if not session.parent:
        session.state(GUARDING).set(tuple(each for each in held if each.hooks.keys() & GUARDS))


def own_hooks(session: Session) -> list[Held]:
    own, handed = held_by(session), () if session.parent else session.state(STARTER_HOOKS).get()
    return [*(each for each in handed if each not in own), *own]


def all_hooks(session: Session) -> list[Held]:
    return [*(all_hooks(session.parent) if session.parent else ()), *own_hooks(session)]


def in_force(held: Held) -> ScopedHooks:
    """From the file while that is unchanged, and after that as they were."""
    digest, text, hooks = _read(held.path, file_stamp(held.path))
    if digest != held.digest:
        text, hooks = "", held.hooks
    if not held.approved:
        hooks = {event: groups for event, groups in hooks.items() if event == "PreToolUse"}
    return ScopedHooks(
        Path(held.path), text, hooks, held.project, held.environment, guards_only=not held.approved
    )


@lru_cache(maxsize=64)
def _read(path: str, _version: object) -> tuple[str, str, dict[str, object]]:
    try:
        text = whole_text(path)[0]
        return _digest(text), text, hooks_in(text)
    except AssetError:
        return "", "", {}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
