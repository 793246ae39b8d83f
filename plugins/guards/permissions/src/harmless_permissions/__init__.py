"""Permission rules, modes and the workspace boundary."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harmless_assets import CLAUDE_PROJECT_SETTINGS, Foreign, claude_settings
from harmless_hookspecs import (
    Allow,
    Approval,
    Ask,
    ConfigError,
    Deny,
    Effect,
    Event,
    Harness,
    LimitReached,
    Mode,
    Opening,
    Option,
    Place,
    Question,
    QuestionAnswered,
    Run,
    Section,
    Session,
    Settings,
    StateKey,
    Tool,
    ToolCall,
    ToolError,
    TurnStarted,
    Verdict,
    Withheld,
    hookimpl,
    is_attended,
    when,
    workspace_folders,
)

from .case import Case, bare_host, rule_applies
from .flags import translate
from .foreign import Reading, near_tools, read_claude_rules
from .grants import GRANTS, is_from_command, note_command, wider_grants
from .judging import allowance, allows_any_command, refusal_unconfined, restriction
from .modes import (
    CHOSEN,
    PRESETS,
    claude_mode,
    configured_mode,
    current_mode,
    preset_name,
    set_mode,
)
from .offering import chosen_tools, taken_away, tool_limit
from .protected import PROTECTED_NAMES, protect, protected_paths
from .rulebook import (
    PROJECT_RULES,
    BaseMode,
    PermissionSettings,
    RuleHooks,
    rulebook_of,
    settings_of,
)
from .rules import check_server_tool, check_tool_name, names_a_stranger, parse_rule
from .shell import refine
from .tool_lists import ToolList, split_item
from .withholding import withheld
from .workspace import added_folders, project_folders

__all__ = [
    "PROTECTED_NAMES",
    "BaseMode",
    "ToolList",
    "claude_mode",
    "configured_mode",
    "current_mode",
    "is_from_command",
    "parse_rule",
    "project_folders",
    "protect",
    "protected_paths",
    "rule_applies",
    "split_item",
]


_RESTRICTING = ("ask", "deny", "dangerous")
_TRUSTED_FILES = (PROJECT_RULES, *CLAUDE_PROJECT_SETTINGS)
_LIMITS = ("permissions.tools", "permissions.disallowed_tools")
_STEPS = StateKey[int]("permissions.steps", int, int, "process")
_TAKEN = StateKey[list[str]]("permissions.taken", list, list, "process")
_APPROVED = StateKey[set[str]]("permissions.approved", set, set, "process")


@hookimpl
def register_hookspecs() -> list[object]:
    return [RuleHooks]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("permissions", PermissionSettings, _RESTRICTING, _TRUSTED_FILES)]


@hookimpl
def register_options() -> list[Option]:
    return [
        Option("--permission-mode", "permissions.mode", "What runs without a question."),
        Option("--allow", "permissions.allow", "Let matching calls run.", "RULE"),
        Option("--deny", "permissions.deny", "Refuse matching calls.", "RULE"),
        Option("--add-dir", "permissions.add_dirs", "Add to the workspace.", "DIR", many="paths"),
        Option(
            "--allowedTools",
            "",
            "Let matching calls run, by a list of Claude Code's rules.",
            "RULES",
            ("--allowed-tools",),
            many="words",
            borrowed=True,
        ),
        Option(
            "--disallowedTools",
            "",
            "Refuse matching calls, and take away the tools that are named whole.",
            "RULES",
            ("--disallowed-tools",),
            many="words",
            borrowed=True,
        ),
        Option(
            "--tools",
            "",
            'Give the model only these tools, and those of MCP servers. "" is none.',
            "TOOLS",
            many="words",
            borrowed=True,
        ),
        Option(
            "--settings",
            "",
            "Take rules, hooks and the model from settings in Claude Code's format.",
            "FILE|JSON",
            borrowed=True,
        ),
        Option("--dangerously-skip-permissions", "", "The mode always-approve.", borrowed=True),
        Option(
            "--dangerously-bypass-approvals-and-sandbox",
            "",
            "The mode always-approve, and --sandbox off.",
            aliases=("--yolo",),
            borrowed=True,
        ),
        Option("--full-auto", "", "The mode accept-edits.", borrowed=True),
        Option("--search", "", "Allow web searches.", borrowed=True),
        Option(
            "--ask-for-approval",
            "",
            "Any policy: with -p nobody is asked. In the terminal, use --permission-mode.",
            "POLICY",
            ("-a",),
            headless=True,
            borrowed=True,
        ),
    ]


@hookimpl
def translate_flag(harness: Harness, flag: str, values: Sequence[str]) -> dict[str, Any] | None:
    return translate(harness, flag, values)


@hookimpl
@when(setting=_LIMITS)
def withhold_tools(session: Session, tools: Sequence[Tool]) -> list[str]:
    session.state(_TAKEN).set(taken := taken_away(session.harness, (t.name for t in tools)))
    return taken


@hookimpl(tryfirst=True)
@when(child=False)
async def session_opened(session: Session, how: Opening) -> None:
    """A bad rule or folder is refused before anything runs."""
    if how == "resume" and session.harness.source_of("permissions.mode") == "flag":
        session.state(CHOSEN).set(None)
    session.state(GRANTS).set([])
    added_folders(session)
    harness = session.harness
    if named := settings_of(harness).protected:
        paths = (str(harness.project / os.path.expanduser(path)) for path in named)
        protect(session, paths, "A flag or a setting names it, and it can make Harmless run code.")
    chosen = (parse_rule(item, True, "--tools") for item in chosen_tools(harness) or ())
    book, misspelt = rulebook_of(session), Reading()
    for action, rule in (*book, *(("allow", rule) for rule in chosen)):
        if names_a_stranger(rule):
            known = [*await session.tools(), *session.state(_TAKEN).get()]
            try:
                if warning := check_tool_name(rule, known):
                    harness.warn(warning)
            except ConfigError as error:
                if not rule.foreign:
                    raise
                meant = [] if action == "allow" else near_tools(rule.tool, known)
                misspelt.stand_in(str(error), meant, rule.origin)
    book.take(harness, misspelt)


@hookimpl
def list_modes(session: Session) -> list[Mode]:
    chosen, grants = preset_name(session), tuple(wider_grants(session))
    return [
        Mode(name, preset.summary, True, grants) if name == chosen else Mode(name, preset.summary)
        for name, preset in PRESETS.items()
    ]


@hookimpl
def enter_mode(session: Session, name: str) -> None:
    """What follows another plugin's mode asks, as the work on an approved plan does."""
    set_mode(session, name if name in PRESETS else "ask")


@hookimpl
def list_added_folders(session: Session) -> list[Path]:
    return added_folders(session)


@hookimpl(optionalhook=True)
def holds_back(session: Session, call: ToolCall, effects: Sequence[Effect]) -> bool:
    """Whether a rule, a protected path or a risk stands against the call, in every mode."""
    return restriction(Case.of(session, call, effects)) is not None


@hookimpl(optionalhook=True)
def list_foreign(harness: Harness) -> list[Foreign]:
    files = [] if settings_of(harness).claude_settings else claude_settings(harness)
    return [
        Foreign(file.path, f"permissions.{key}", False, "permissions.claude_settings is false")
        for file in files
        for key, value in read_claude_rules(file)[1].items()
        if value is not None
    ]


@hookimpl(optionalhook=True)
def runs_any_command(session: Session) -> bool | None:
    return allows_any_command(session) or None


@hookimpl(optionalhook=True)
def allows_private_host(session: Session, host: str) -> bool:
    """Whether an allow rule names this very host: no wildcard, parent domain or mode counts."""
    return any(
        rule.kind == "fetch" and rule.pattern and bare_host(rule.pattern) == bare_host(host)
        for rule in rulebook_of(session).rules["allow"]
    )


@hookimpl
@when(project=True)
def register_context(session: Session) -> list[Section]:
    folders = ", ".join(map(str, workspace_folders(session)[1:]))
    added = folders and f"These folders are part of the workspace too: {folders}"
    name = preset_name(session)
    mode = f"Mode {name}: {PRESETS[name].summary}"
    if not is_attended(session) and name != "always-approve":
        mode += " Nobody can approve more, so the rest is refused unless a rule allows it."
    return [
        Section("added folders", added, Place.ENVIRONMENT + 10),
        Section("permission mode", mode, Place.RULES + 10),
    ]


@hookimpl
async def before_request(session: Session) -> None:
    name, steps = preset_name(session), session.state(_STEPS)
    if (most := PRESETS[name].steps) and steps.get() >= most:
        raise LimitReached(f"The mode {name} stops a turn after {most} steps. Resume to go on.")
    steps.set(steps.get() + 1)
    for action, rule in rulebook_of(session):  # Servers may connect at any step.
        is_checked = action != "allow" and rule.tool.startswith("mcp__")
        if is_checked and (warning := check_server_tool(rule, await session.tools())):
            session.harness.warn(warning)


@hookimpl(tryfirst=True)
def refine_effects(
    session: Session, call: ToolCall, effects: Sequence[Effect]
) -> Sequence[Effect] | None:
    if not any(isinstance(effect, Run) for effect in effects):
        return None
    note_command(session, call)
    return refine(session, effects)


@hookimpl
def check_tool_call(session: Session, call: ToolCall, effects: Sequence[Effect]) -> Verdict | None:
    rules = rulebook_of(session).rules
    if not call.name and all(rule.kind != "read" for rule in (*rules["deny"], *rules["ask"])):
        return None  # One of a search's many hits, and no rule is about reading.
    if _is_left_out(session, call, effects):
        return Deny("--tools leaves this out.")
    case = Case.of(session, call, effects)
    verdict = _verdict(case)
    return verdict if isinstance(verdict, Allow | Deny) else refusal_unconfined(case) or verdict


@hookimpl
def around_tool(session: Session, call: ToolCall, effects: Sequence[Effect]) -> None:
    if call.id in (approved := session.state(_APPROVED).get()):
        approved.remove(call.id)
        # Another guard may have put to a person a call that we allowed because it was confined.
        if refusal := refusal_unconfined(Case.of(session, call, effects)):
            raise ToolError(refusal.reason)


@hookimpl
def withhold_from_commands(session: Session) -> Withheld | None:
    rules = rulebook_of(session).rules
    if not (on_paths := [r for r in (*rules["deny"], *rules["ask"]) if r.kind in ("read", "edit")]):
        return None
    return withheld(session, on_paths)


@hookimpl
async def before_question(session: Session, question: Question) -> Question | None:
    # What a person must see each time cannot be allowed in advance.
    if not isinstance(question, Approval) or question.person_only:
        return None
    from .answers import with_lasting_answers  # noqa: PLC0415

    return await with_lasting_answers(session, question)


@hookimpl
@when(event=[TurnStarted, QuestionAnswered])
def on_event(session: Session, event: Event) -> None:
    if isinstance(event, TurnStarted):
        session.state(_STEPS).set(0)
    elif isinstance(event, QuestionAnswered) and isinstance(event.question, Approval):
        from .answers import remember  # noqa: PLC0415

        remember(session, event.question, event.answer)
        if event.answer.accepted and any(isinstance(e, Run) for e in event.question.effects):
            session.state(_APPROVED).get().add(event.question.call.id)


def _is_left_out(session: Session, call: ToolCall, effects: Sequence[Effect]) -> bool:
    """The steps of commands and hooks have names too, which are no tool's."""
    limit = ToolList(tool_limit(session.harness).allowed)
    is_judged = limit.offers(call.name) or call.name in session.state(_TAKEN).get()
    return is_judged and not limit.permits(session, call, effects)


def _verdict(case: Case) -> Verdict | None:
    if (held := restriction(case)) or not case.call.name:
        return held
    found = allowance(case)
    if not found.missing:
        return Allow("; ".join(found.reasons))
    # With no verdict, the gate would run it because it is confined.
    if PRESETS[case.preset].refuses and any(r.confined and not r.read_only for r, _ in case.runs):
        return Ask(f"The mode {case.preset} refuses edits, and this command could make some.")
    return None
