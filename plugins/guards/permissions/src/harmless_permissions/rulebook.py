"""The `[permissions]` table, and the rules of every source, read when a session opens."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any, Literal

import msgspec

from harmless_assets import (
    ForeignRule,
    SettingsFile,
    claude_settings,
    read_foreign_file,
    read_settings_file,
)
from harmless_hookspecs import ConfigError, Harness, Record, Session, StateKey, hookspec

from .foreign import ACTIONS, Action, Reading, read_claude_rules, read_passed_over
from .grants import saved_file, saved_rules
from .rules import Rule, parse_rule, refuse_typography

BaseMode = Literal["ask", "accept-edits", "auto", "always-approve"]

_MOST_NAMED = 10
_BARS = {"disableBypassPermissionsMode": "always-approve", "disableAutoMode": "auto"}
PROJECT_RULES = ".harmless/permissions"

# Approving everything is a choice to make for Harmless itself, so bypassPermissions is left out.
_CLAUDE_MODES: dict[str, BaseMode] = {
    **dict.fromkeys(("default", "plan", "dontAsk"), "ask"),
    "acceptEdits": "accept-edits",
    "auto": "auto",
}


class PermissionSettings(Record, frozen=True):
    mode: BaseMode = "ask"
    allow: tuple[str, ...] = ()
    ask: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    dangerous: tuple[str, ...] = ()
    add_dirs: tuple[str, ...] = ()
    claude_settings: bool = True
    protected: tuple[str, ...] = ()
    ask_for_hosts: bool = False
    """Even in always-approve, a confined command asks for a host that no rule allows."""
    # What the flags --allowedTools, --disallowedTools, --tools and --settings give.
    allowed_tools: tuple[str, ...] = ()
    disallowed_tools: tuple[str, ...] = ()
    tools: str | None = None
    settings_json: str = ""


_DISABLED = PermissionSettings(claude_settings=False)


def settings_of(harness: Harness) -> PermissionSettings:
    """Other guards ask for the workspace and the mode even when this plugin is disabled."""
    try:
        return harness.settings(PermissionSettings)
    except ConfigError:
        harness.require_valid_settings()
        return _DISABLED


class RuleHooks:
    @staticmethod
    @hookspec
    def register_rules(harness: Harness) -> Iterable[ForeignRule] | None:
        """Add rules that stand for another program's. It cannot wait, and raising is an error."""


class Rulebook(msgspec.Struct):
    mode: BaseMode
    rules: dict[Action, list[Rule]] = msgspec.field(
        default_factory=lambda: {a: [] for a in ACTIONS}
    )
    folders: list[str] = []
    """Claude Code's additional directories."""
    barred: dict[str, str] = {}
    """Modes, each with what forbids it."""

    def take(self, harness: Harness, reading: Reading) -> None:
        for action, rule in reading.rules:
            self.rules[action].append(rule)
        for problem in reading.problems[:_MOST_NAMED]:
            harness.warn(problem)
        if more := reading.problems[_MOST_NAMED:]:
            harness.warn(f"{len(more)} more rules cannot be read; see `harmless permissions list`.")

    def __iter__(self) -> Iterator[tuple[Action, Rule]]:
        return ((action, rule) for action in ACTIONS for rule in self.rules[action])


_LOADED = StateKey[Rulebook | None]("permissions.rules", Any, lambda: None, "process", True)


def rulebook_of(session: Session) -> Rulebook:
    if (book := session.state(_LOADED).get()) is None:
        session.state(_LOADED).set(book := load_rulebook(session.harness))
    return book


def load_rulebook(harness: Harness) -> Rulebook:
    settings = settings_of(harness)
    book = Rulebook(settings.mode)
    path = harness.project / ".harmless/config.toml"
    strangers = None if harness.trust.granted else read_foreign_file(harness, path, project=True)
    if path.parent in harness.config_dirs:
        strangers = None
    lenient = read_passed_over(strangers) if strangers else Reading()
    for action in ACTIONS:
        for text in getattr(settings, action):
            origin = _origin(harness, action, text)
            if strangers and origin.startswith((str(path), f"permissions.{action} (project)")):
                lenient.add(action, text, origin, claude=False)
            else:
                book.rules[action].append(parse_rule(text, origin=origin))
    book.rules["allow"] += [parse_rule(t, True, "--allowedTools") for t in settings.allowed_tools]
    for text in settings.disallowed_tools:
        book.rules["deny"].append(parse_rule(text, True, "--disallowedTools"))
    own = read_settings_file(harness, harness.project / PROJECT_RULES, project=True)
    lines = re.split(r"\r\n?|\n", own.text) if own and own.trusted else []
    for number, line in enumerate(lines, 1):
        if own and line.strip() and not line.lstrip().startswith("#"):
            book.rules["allow"].append(parse_rule(line, origin=f"{own.path}:{number}"))
    saved = str(saved_file(harness))
    book.rules["allow"] += [parse_rule(text, origin=saved) for text in saved_rules(harness)]
    for rule in (*book.rules["deny"], *book.rules["ask"]):
        refuse_typography(rule)
    for file in claude_settings(harness, settings.settings_json, files=settings.claude_settings):
        _take_claude_settings(harness, book, file)
    asking = partial(harness.hooks.strict.at_once, "register_rules", {"harness": harness})
    for added in () if settings is _DISABLED else chain.from_iterable(asking([ForeignRule])):
        lenient.add(added.action, added.text, added.origin)
    book.take(harness, lenient)
    if bar := book.barred.get(book.mode):
        harness.warn(f"The mode is accept-edits, since {bar} bars {book.mode}.")
        book.mode = "accept-edits"
    return book


def _take_claude_settings(harness: Harness, book: Rulebook, file: SettingsFile) -> None:
    reading, table = read_claude_rules(file)
    book.take(harness, reading)
    book.barred |= {mode: f"{key} in {file.path}" for key, mode in _BARS.items() if table.get(key)}
    if not file.trusted:
        return
    folders = table.get("additionalDirectories") or []
    book.folders += [
        f for f in (folders if isinstance(folders, list) else [folders]) if _is_path(f)
    ]
    if harness.source_of("permissions.mode") == "default":
        book.mode = _CLAUDE_MODES.get(str(table.get("defaultMode")), book.mode)


def _is_path(value: object) -> bool:
    return isinstance(value, str) and value.isprintable()


def _origin(harness: Harness, action: Action, text: str) -> str:
    for folder in (*harness.config_dirs, harness.project / ".harmless"):
        path = folder / "config.toml"
        file = read_foreign_file(harness, path, project=False)
        if file and (place := file.place_of(text)) != str(path):
            return place
    source = harness.source_of(f"permissions.{action}")
    return f"--{action}" if source == "flag" else f"permissions.{action} ({source})"
