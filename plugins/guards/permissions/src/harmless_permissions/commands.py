"""`permissions`, `mode` and `add-directory`."""

import json
import re
import shlex
import shutil
from collections.abc import Sequence

import click

from harmless_core import ListingGroup
from harmless_hookspecs import (
    Allow,
    CommandContext,
    ConfigError,
    Deny,
    Effect,
    Fetch,
    Read,
    Run,
    Session,
    ToolCall,
    ToolError,
    Undeclared,
    Value,
    Write,
    workspace_folders,
)
from harmless_plumbing import Shown, Verb

from .answers import not_yet_allowed, suggest
from .case import Case
from .grants import GRANTS, change_saved, saved_file, saved_rules
from .judging import allowance
from .modes import PRESETS, current_mode, preset_name, set_mode
from .rulebook import Rulebook, load_rulebook, rulebook_of
from .rules import SUBJECTS, parse_rule
from .workspace import ADDED, add_folder, checked_folder

_LIMIT = "Rules judge what a command says. Only the sandbox holds what a program then does."


@click.group(cls=ListingGroup)
def permissions() -> None:
    """Show the rules, and which one decides a call."""


@permissions.command("list", cls=Verb)
def list_rules(context: CommandContext) -> Shown:
    """List every rule with where it comes from, and what answers have allowed."""
    book = _rulebook(context)
    mode = preset_name(context.session) if context.session else book.mode
    rows = [{"action": action, "rule": rule.text, "source": rule.origin} for action, rule in book]
    grants = context.session.state(GRANTS).get() if context.session else []
    rows += [{"action": "allow", "rule": g.label, "source": "this session"} for g in grants]
    width = max((len(row["rule"]) for row in rows if len(row["rule"]) < 60), default=0)
    lines = [f"{row['action']:<6}{row['rule']:<{width}}  {row['source']}" for row in rows]
    text = "\n".join([f"Mode: {mode}", *(lines or ["There are no rules."]), _LIMIT])
    return Shown({"mode": mode, "rules": rows}, text)


@permissions.command(context_settings={"ignore_unknown_options": True}, cls=Verb)
@click.argument("call", nargs=-1, required=True)
async def explain(context: CommandContext, call: tuple[str, ...]) -> Shown:
    """Give the verdict on a CALL, and run nothing.

    Write it as a shell line, or as 'Bash(git -C . push)', 'Edit(src/app.py)', 'Read(.env)',
    'WebFetch(domain:example.org)', a tool's name, or 'TOOL({"argument": "value"})'. Your hooks
    are not run, and have their own say in a real call.
    """
    context.harness.require_valid_settings()
    text = " ".join(call) if len(call) == 1 or "(" in call[0] else shlex.join(call)
    shown = await explained(await context.ensure_session(), text)
    advice = f"\nIt would run with: {', '.join(shown.suggested)}" if shown.suggested else ""
    return Shown(shown, f"{shown.verdict}: {shown.reason}{advice}")


@permissions.command(cls=Verb)
@click.argument("rule", nargs=-1, required=True)
def forget(context: CommandContext, rule: tuple[str, ...]) -> None:
    """Remove a RULE that answering "always" saved."""
    harness, text = context.harness, " ".join(rule)
    if text not in saved_rules(harness):
        raise ConfigError(f"{text!r} was not saved here. See `harmless permissions list`.")
    change_saved(harness, drop=text)
    saved = text, str(saved_file(harness))
    for session in harness.live_sessions.values():
        allowed = rulebook_of(session).rules["allow"]
        allowed[:] = [rule for rule in allowed if (rule.text, rule.origin) != saved]
    context.print(f"Forgot {text}.")


@click.command(cls=Verb)
def mode(context: CommandContext, name: str | None) -> Shown:
    """Show the permission modes, or choose one for this session."""
    if name:
        set_mode(context.require_session(), name.lower())
    current = preset_name(context.session) if context.session else _rulebook(context).mode
    summaries = {
        key: preset.summary + (f" At most {preset.steps} steps a turn." if preset.steps else "")
        for key, preset in PRESETS.items()
    }
    listing = (f"{'*' if key == current else ' '} {key:<16}{summaries[key]}" for key in PRESETS)
    text = f"Mode: {current}. {summaries[current]}" if name else "\n".join(listing)
    return Shown({"mode": current, "modes": summaries}, text)


@click.command("add-directory", cls=Verb)
@click.option("--remove", is_flag=True, help="Take it out again.")
def add_directory(context: CommandContext, folder: str | None, remove: bool) -> Shown:
    """Add a FOLDER to this session's workspace, or list the workspace."""
    session = context.require_session()
    added = session.state(ADDED)
    if folder is not None and remove:
        if (path := str(session.resolve(folder))) not in added.get():
            raise ConfigError(f"{folder} was not added to this session with add-directory.")
        added.set([other for other in added.get() if other != path])
    elif folder is not None:
        add_folder(session, checked_folder(folder, session.cwd))
    session.refresh()
    folders = [str(path) for path in workspace_folders(session)]
    return Shown(folders, "\n  ".join(["The workspace is:", *folders]))


def _rulebook(context: CommandContext) -> Rulebook:
    context.harness.require_valid_settings()
    return rulebook_of(context.session) if context.session else load_rulebook(context.harness)


class Explanation(Value, frozen=True):
    verdict: str
    reason: str
    suggested: list[str]


async def explained(session: Session, text: str) -> Explanation:
    call, declared = await _imagined(session, text.strip())
    remark = ""
    try:
        verdict, effects = await session.judge(call, declared)
    except ToolError:
        if declared is not None or (call.arguments and call.name not in SUBJECTS):
            raise
        tool = (await session.tools())[call.name]
        fixed = tool.effects if isinstance(tool.effects, Sequence) else None
        verdict, effects = await session.judge(call, [Undeclared()] if fixed is None else fixed)
        if callable(tool.effects):
            remark = f' Its arguments may change that. Give them as {call.name}({{"name": ...}}).'
    reason = verdict.reason.removesuffix(".").removeprefix("it only reads; ") or "it does nothing"
    if isinstance(verdict, Allow | Deny):
        return Explanation(type(verdict).__name__.lower(), f"{reason}.{remark}", [])
    case = Case.of(session, call, effects)
    # No rule answers what a guard asks of a person.
    if not reason.startswith("Nothing allows") or not (missing := allowance(case).missing):
        return Explanation("ask", f"{reason}.{remark}", [])
    if current_mode(session) == "auto":
        remark += " The reviewer may answer for you."
    parts = not_yet_allowed(case, missing)
    is_repeated = f"Nothing allows it to {parts.partition(': ')[2]}" == f"{reason}."
    reason = f"{reason}.{'' if is_repeated else parts}{remark}"
    return Explanation("ask", reason, suggest(case, missing))


async def _is_shell_line(session: Session, text: str) -> bool:
    """And not a rule, a tool's name or an address, even a faulty one."""
    if re.fullmatch(r"[\w*.-]*", text):
        return bool(shutil.which(text)) and text not in await session.tools()
    return not re.match(r"[\w*.-]+\(|[A-Z][a-z]\w*\s|\w+://", text)


async def _imagined(session: Session, text: str) -> tuple[ToolCall, list[Effect] | None]:
    """A call with no id is a dry run. Its effects are None where its tool is to give them."""
    if given := re.fullmatch(r"([\w.-]+)\((\{\s*\".*\})\)", text, re.DOTALL):
        try:
            return ToolCall("", given[1], json.loads(given[2])), None
        except ValueError as error:
            raise ConfigError(f"The arguments of {given[1]} are not valid JSON: {error}.") from None
    if await _is_shell_line(session, text):
        text = f"Bash({text})"
    written = parse_rule(text, claude=True)
    subject = written.pattern or ""
    if written.kind == "tool":
        arguments = {SUBJECTS[written.tool]: subject} if written.tool in SUBJECTS else {}
        known = written.tool in await session.tools()
        return ToolCall("", written.tool, arguments), None if known else [Undeclared()]
    if not subject:
        raise ConfigError(f"Say what {text} is given, as in 'Bash(git push)' or 'Edit(src/a.py)'.")
    if written.kind == "fetch":
        return ToolCall("", "web_fetch"), [Fetch(":".join(filter(None, (subject, written.port))))]
    if written.kind == "command":
        line = text.partition("(")[2].rpartition(")")[0].strip()  # With its backslashes.
        call = ToolCall("", "run_shell", {"command": line})
        # In a session under way, only the tool knows which folder its shell is in.
        moved = bool(session.messages) and call.name in await session.tools()
        return call, None if moved else [Run(line, confinable=True)]
    if written.kind == "read":
        return ToolCall("", "read_file", {"path": subject}), [Read(subject)]
    return ToolCall("", "replace", {"path": subject}), [Read(subject), Write(subject)]
