"""What became of each skill and command that was written for another agent."""

from collections.abc import Iterator
from pathlib import Path

from harmless_assets import AssetError, Foreign, plain_key
from harmless_hookspecs import Harness

from .guarding import why_hooks_are_off
from .library import BUILT_IN, Library
from .reading import Skill, whole_text
from .trusting import is_trusted

UNTRUSTED = "the project is not trusted with this file; run `harmless trust`"
_SAME_SESSION = "it runs in the session itself, and not in a subagent"
_CONSEQUENCES = {
    "model": "the session's model is used",
    "effort": "the session's effort is used",
    "context": _SAME_SESSION,
    "agent": _SAME_SESSION,
    "background": _SAME_SESSION,
    "shell": "its inline commands run in the usual shell",
    "paths": "it is offered whichever files are in use",
}


def consequences(skill: Skill) -> dict[str, str]:
    """The fields that are ignored though they would change what it does."""
    return {key: why for key in skill.ignored if (why := _CONSEQUENCES.get(plain_key(key)))}


def account(harness: Harness, library: Library) -> Iterator[Foreign]:
    for path, (source, why) in library.skipped.items():
        if not source.ours:
            yield Foreign(Path(path), "", False, why)
    for _, skill in library.cache.values():
        if not (skill.source.ours or skill.source is BUILT_IN or skill.path in library.skipped):
            yield from _rows(harness, skill, library.by_name.get(skill.name, skill))


def _rows(harness: Harness, skill: Skill, winner: Skill) -> Iterator[Foreign]:
    path = Path(skill.path)
    if winner is not skill:
        yield Foreign(path, "", False, f"{winner.path} has its name")
        return
    yield Foreign(path, "", True, f"the {'command' if skill.is_command else 'skill'} /{skill.name}")
    if skill.approves or skill.hooks:
        try:
            untrusted = UNTRUSTED * (not is_trusted(harness, skill, whole_text(skill.path)[0]))
        except AssetError as error:
            untrusted = str(error)
        if skill.approves:
            why = untrusted or "approves these for the turn that uses it"
            yield Foreign(path, "allowed-tools", not untrusted, why)
        if skill.hooks:
            off = why_hooks_are_off(harness) or untrusted
            yield Foreign(path, "hooks", not off, off or "they run once it is loaded")
    known = consequences(skill)
    yield from (Foreign(path, key, False, why) for key, why in known.items())
    if others := [key for key in skill.ignored if key not in known]:
        yield Foreign(path, ", ".join(others), False, "no such field changes anything here")
