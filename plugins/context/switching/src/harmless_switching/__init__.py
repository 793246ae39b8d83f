"""A user's Claude Code and Codex set-up, translated for the plugins that use each part."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, TypeVar

from harmless_assets import (
    CLAUDE_PROJECT_SETTINGS,
    MOVING_VARIABLES,
    ForeignHooks,
    ForeignRule,
    Hook,
    OutsideBundle,
)
from harmless_hookspecs import (
    Answer,
    Credential,
    Harness,
    Opening,
    Option,
    Place,
    Question,
    Section,
    Session,
    Settings,
    Tool,
    hookimpl,
    modes_of,
    pick_mode,
    to_json,
    when,
)

from .consent import names, question, save, unanswered
from .found import SwitchingSettings
from .ledger import accounts, grouped
from .memory import index_text, read_claude_memory, topics
from .reading import found_for, read_all

F = TypeVar("F", bound=Callable[..., Any])

_THEIRS = ["~/.claude", "~/.claude.json", "~/.codex", ".codex", *CLAUDE_PROJECT_SETTINGS]
_SYSTEM = ["/etc/codex", "/etc/claude-code", "/Library/Application Support/ClaudeCode"]
_MOST_NOTICES = 10


def _when_theirs(hook: F) -> F:
    moved = when(variable=MOVING_VARIABLES)
    return when(file=[*_THEIRS, *_SYSTEM])(moved(hook))


@hookimpl
def register_hookspecs() -> list[object]:
    return [ForeignHooks]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("switching", SwitchingSettings)]


@hookimpl
def register_options() -> list[Option]:
    return [
        Option("--profile", "", "Use one of Codex's profiles.", "NAME", ("exec -p",), borrowed=True)
    ]


@hookimpl
@when(flag="--profile")
def translate_flag(harness: Harness, values: Sequence[str]) -> dict[str, Any]:
    found = read_all(harness, values[-1])
    settings = {"sandbox.at_least": "off", "permissions.ask_for_hosts": False}
    for supplied in (*found.settings.values(), found.by_profile):
        settings |= supplied
    # It stands for Codex's settings, so it outranks none of ours but the model and the effort.
    weakest = ("default", "supplied")
    return {"switching.profile": values[-1]} | {
        key: value
        for key, value in settings.items()
        if harness.source_of(key) in weakest
        or (key in found.by_profile and harness.source_of(key) != "flag")
    }


@hookimpl
@_when_theirs
def supply_settings(harness: Harness) -> dict[str, dict[str, Any]]:
    return found_for(harness).settings


@hookimpl
@_when_theirs
async def before_frontend(harness: Harness, ask: Callable[[Question], Awaitable[Answer]]) -> bool:
    if not (programs := unanswered(harness)):
        return False
    if (answer := await ask(question(harness, programs))).by == "nobody":
        return False
    save(harness, programs, agreed=answer.accepted)
    return True


@hookimpl
@_when_theirs
def session_opened(session: Session, how: Opening) -> None:
    harness = session.harness
    is_unsaid = how == "new" and harness.source_of("permissions.mode") == "default"
    if is_unsaid and found_for(harness).starts_in_plan and "plan" in modes_of(session):
        pick_mode(session, "plan")
    notices = found_for(harness).notices
    for notice in notices[:_MOST_NOTICES]:
        harness.warn(notice)
    if notices[_MOST_NOTICES:]:
        harness.warn("More of their settings are not used; see `harmless switching`.")


@hookimpl
@_when_theirs
def before_prompt(session: Session) -> None:
    if programs := unanswered(session.harness):
        session.harness.warn(
            f"Of your set-up for {names(programs)}, instructions, servers and plugins wait for "
            "your consent. `harmless switching` shows them and asks."
        )


@hookimpl
@_when_theirs
def list_files_to_trust(harness: Harness) -> list[Path]:
    return found_for(harness).to_trust


@hookimpl(tryfirst=True)
@_when_theirs
def extend_environment(
    harness: Harness, session: Session | None, environment: Mapping[str, str]
) -> dict[str, str]:
    variables = found_for(harness).variables
    extended = {**environment, **variables.everywhere}
    if session is None:
        return extended

    def fits(name: str, globs: Sequence[str]) -> bool:
        return any(fnmatchcase(name.upper(), glob.upper()) for glob in globs)

    return {
        name: value
        for name, value in extended.items()
        if not fits(name, variables.dropped) and all(fits(name, g) for g in variables.kept_only)
    } | variables.for_commands


@hookimpl(tryfirst=True)
@_when_theirs
def find_credential(harness: Harness, name: str) -> Credential | None:
    # If the user's own settings give it another address, that server has no right to the key.
    if harness.source_of(f"connections.{to_json(name)}.base_url") in ("user", "project"):
        return None
    return found_for(harness).credentials.get(name)


@hookimpl
@_when_theirs
async def register_context(session: Session) -> list[Section]:
    found = found_for(session.harness)
    sections = [
        Section(origin, f"Instructions from {origin}:\n\n{text}", Place.INSTRUCTIONS - 1)
        for origin, text in found.texts.items()
    ]
    if found.memory and (text := await index_text(session, found.memory)):
        sections.append(Section("Claude Code's memory", text, Place.MEMORY + 10))
    return sections


@hookimpl
@when(setting="switching.claude")
def register_tools(session: Session) -> list[Tool]:
    return [read_claude_memory] if len(topics(found_for(session.harness).memory)) > 1 else []


@hookimpl(optionalhook=True)
@_when_theirs
def register_rules(harness: Harness) -> list[ForeignRule]:
    return found_for(harness).rules


@hookimpl(optionalhook=True)
@_when_theirs
def register_hooks(harness: Harness) -> list[Hook]:
    return found_for(harness).status_lines


@hookimpl(optionalhook=True)
@when(setting="switching")
def register_instructions(harness: Harness) -> list[Path]:
    return found_for(harness).instructions


@hookimpl(optionalhook=True)
@when(setting="switching")
@when(file=".codex/config.toml")
def register_mcp_servers(harness: Harness) -> list[tuple[str, Any, Path, bool]]:
    return found_for(harness).servers


@hookimpl(optionalhook=True)
@when(file=["~/.claude/plugins/installed_plugins.json", "~/.codex/plugins"])
@when(variable=MOVING_VARIABLES)
def register_bundles(harness: Harness) -> list[OutsideBundle]:
    return list(found_for(harness).bundles.values())


@hookimpl(optionalhook=True)
async def describe_foreign(harness: Harness) -> list[tuple[bool, str]]:
    return grouped(harness, await accounts(harness, found_for(harness).ledger))
