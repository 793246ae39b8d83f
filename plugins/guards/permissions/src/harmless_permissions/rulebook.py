"""The `[permissions]` table, and the rules of every source, read when a session opens."""

import re
from collections.abc import Iterator
from typing import Any, Literal

import msgspec

from harmless_assets import SettingsFile, claude_settings, read_settings_file
from harmless_hookspecs import ConfigError, Harness, Record, Session, StateKey, Value, did_you_mean

from .grants import saved_file, saved_rules
from .rules import Rule, parse_rule, refuse_typography

BaseMode = Literal["ask", "accept-edits", "auto", "always-approve"]
Action = Literal["deny", "ask", "allow"]

ACTIONS: tuple[Action, ...] = ("deny", "ask", "allow")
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
    # What the flags --allowedTools, --disallowedTools, --tools and --settings give.
    allowed_tools: tuple[str, ...] = ()
    disallowed_tools: tuple[str, ...] = ()
    tools: str | None = None
    settings_json: str = ""


def settings_of(harness: Harness) -> PermissionSettings:
    """Other guards ask for the workspace and the mode even when this plugin is disabled."""
    try:
        return harness.settings(PermissionSettings)
    except ConfigError:
        harness.require_valid_settings()
        return PermissionSettings(claude_settings=False)


class _ClaudePermissions(Value, frozen=True, rename="camel"):
    deny: tuple[str, ...] = ()
    ask: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    default_mode: str = ""
    additional_directories: tuple[str, ...] = ()


class _ClaudeSettings(Value, frozen=True):
    permissions: dict[str, Any] = {}


class Rulebook(msgspec.Struct):
    mode: BaseMode
    rules: dict[Action, list[Rule]] = msgspec.field(
        default_factory=lambda: {a: [] for a in ACTIONS}
    )
    folders: list[str] = []
    """Claude Code's additional directories."""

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
    for action in ACTIONS:
        for text in getattr(settings, action):
            book.rules[action].append(parse_rule(text, origin=_origin(harness, action, text)))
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
    for file in claude_settings(harness, settings.settings_json, files=settings.claude_settings):
        permissions = _claude_permissions(file)
        for action in ACTIONS if file.trusted else ("deny", "ask"):
            for text in getattr(permissions, action):
                book.rules[action].append(parse_rule(text, True, file.place_of(text)))
        if file.trusted:
            book.folders += permissions.additional_directories
        if file.trusted and harness.source_of("permissions.mode") == "default":
            book.mode = _CLAUDE_MODES.get(permissions.default_mode, book.mode)
    for rule in (*book.rules["deny"], *book.rules["ask"]):
        refuse_typography(rule)
    return book


def _claude_permissions(file: SettingsFile) -> _ClaudePermissions:
    try:
        table = msgspec.convert(file.json(), _ClaudeSettings).permissions
        permissions = msgspec.convert(table, _ClaudePermissions)
    except msgspec.ValidationError as error:
        raise ConfigError(f"{file.path}: its permissions cannot be read: {error}.") from None
    for key in table.keys() - set(ACTIONS):
        if guess := did_you_mean(key.lower(), ACTIONS, cutoff=0.7):
            raise ConfigError(f"{file.place_of(key)}: permissions has no key {key!r}.{guess}")
    return permissions


def _origin(harness: Harness, action: Action, text: str) -> str:
    for folder in (*harness.config_dirs, harness.project / ".harmless"):
        path = folder / "config.toml"
        file = read_settings_file(harness, path, project=False)
        if file and (place := file.place_of(text)) != str(path):
            return place
    source = harness.source_of(f"permissions.{action}")
    return f"--{action}" if source == "flag" else f"permissions.{action} ({source})"
