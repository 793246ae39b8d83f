"""What answers have allowed: until the session ends, or with "always" as saved rules.

Those are kept outside the project, so that one person's approvals are never committed for others,
and need no trust.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from harmless_hookspecs import (
    Act,
    Effect,
    Fetch,
    Harness,
    Record,
    Session,
    StateKey,
    ToolCall,
    Value,
)
from harmless_plumbing import JsonFile

from .rules import Rule


class Grant(Value, frozen=True):
    kind: Literal["call", "rule", "edits", "tool", "host", "host for commands"]
    subject: str
    label: str
    rule: Rule | None = None


GRANTS = StateKey[list[Grant]]("permissions.grants", list, list, "process", inherited=True)
"""A session and its children share the one list."""

_COMMANDS = StateKey[set[tuple[str, str]]]("permissions.commands", set, set, "process")


def wider_grants(session: Session) -> list[str]:
    """For a status line: what runs with no question beyond the mode, except single calls."""
    return [grant.label for grant in session.state(GRANTS).get() if grant.kind != "call"]


def note_command(session: Session, call: ToolCall) -> None:
    session.state(_COMMANDS).get().add((call.id, call.name))


def is_from_command(session: Session, call: ToolCall, effects: Sequence[Effect]) -> bool:
    """Whether these effects are a running command's reach for more, such as a host."""
    if call.name == "run_shell":
        return bool(effects) and all(isinstance(effect, Fetch | Act) for effect in effects)
    return (
        bool(effects)
        and all(isinstance(effect, Fetch) for effect in effects)
        and (call.id, call.name) in session.state(_COMMANDS).get()
    )


class _Saved(Record, frozen=True):
    version: Literal[1] = 1
    allow: tuple[str, ...] = ()
    project: str = ""
    """Where the project was then. Empty for where it first was."""


def saved_file(harness: Harness) -> Path:
    return harness.data_dir / "permissions" / f"{harness.project_key}.json"


def saved_rules(harness: Harness) -> tuple[str, ...]:
    rules, outdated = _read(harness)
    if outdated:
        change_saved(harness)
    return rules


def change_saved(harness: Harness, *, add: Iterable[str] = (), drop: str | None = None) -> None:
    with (store := _store(harness)).locked():
        kept, outdated = _read(harness)
        rules = dict.fromkeys(rule for rule in (*kept, *add) if rule != drop)
        place = str(harness.project) if harness.former_folders else ""
        store.write(_Saved(allow=tuple(rules), project=place))
    if outdated:
        harness.warn(
            "The project has moved, so these approvals would mean something else, and you will "
            f"be asked again: {', '.join(outdated)}"
        )


def _read(harness: Harness) -> tuple[tuple[str, ...], list[str]]:
    """Those that hold, and those that lead out of a project that has moved, or to where it was."""
    saved = _store(harness).read() or _Saved()
    was = saved.project or str([*harness.former_folders, harness.project][0])
    if was == str(harness.project):
        return saved.allow, []
    elsewhere = re.compile(rf"(?<![\w.])\.\.(?![\w.])|{re.escape(was)}(?![\w.-])")
    outdated = list(filter(elsewhere.search, saved.allow))
    return tuple(rule for rule in saved.allow if rule not in outdated), outdated


def _store(harness: Harness) -> JsonFile[_Saved]:
    path = saved_file(harness)
    return JsonFile(path, _Saved, lock=path.with_name("lock"), advice="Mend or remove the file.")
