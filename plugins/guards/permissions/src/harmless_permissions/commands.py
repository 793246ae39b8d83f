"""`permissions`, `mode` and `add-directory`."""

import shlex

import click

from harmless_core import ListingGroup
from harmless_hookspecs import CommandContext, ConfigError, printable, workspace_folders
from harmless_plumbing import json_option

from .explaining import explained
from .grants import GRANTS
from .modes import PRESETS, preset_name, set_mode
from .rulebook import Rulebook, load_rulebook, rulebook_of
from .saved import change_saved, saved_file, saved_rules
from .workspace import ADDED, add_folder, checked_folder

_LIMIT = "Rules judge what a command says. Only the sandbox holds what a program then does."


@click.group(cls=ListingGroup)
def permissions() -> None:
    """Show the rules, and which one decides a call."""


@permissions.command("list")
@json_option
@click.pass_obj
def list_rules(context: CommandContext, as_json: bool) -> None:
    """List every rule with where it comes from, and what answers have allowed."""
    book = _rulebook(context)
    mode = preset_name(context.session) if context.session else book.mode
    rows = [{"action": action, "rule": rule.text, "source": rule.origin} for action, rule in book]
    grants = context.session.state(GRANTS).get() if context.session else []
    rows += [{"action": "allow", "rule": g.label, "source": "this session"} for g in grants]
    width = max((len(row["rule"]) for row in rows if len(row["rule"]) < 60), default=0)
    lines = [f"{row['action']:<6}{row['rule']:<{width}}  {row['source']}" for row in rows]
    text = "\n".join([f"Mode: {mode}", *(lines or ["There are no rules."]), _LIMIT])
    context.show({"mode": mode, "rules": rows}, printable(text), as_json=as_json)


@permissions.command(context_settings={"ignore_unknown_options": True})
@click.argument("call", nargs=-1, required=True)
@json_option
@click.pass_obj
async def explain(context: CommandContext, call: tuple[str, ...], as_json: bool) -> None:
    """Give the verdict on a CALL, and run nothing.

    Write it as a shell line, or as 'Bash(git -C . push)', 'Edit(src/app.py)', 'Read(.env)',
    'WebFetch(domain:example.org)', a tool's name, or 'TOOL({"argument": "value"})'. Your hooks
    are not run, and have their own say in a real call.
    """
    context.harness.require_valid_settings()
    text = " ".join(call) if len(call) == 1 or "(" in call[0] else shlex.join(call)
    shown = await explained(await context.ensure_session(), text)
    advice = f"\nIt would run with: {', '.join(shown.suggested)}" if shown.suggested else ""
    context.show(shown, printable(f"{shown.verdict}: {shown.reason}{advice}"), as_json=as_json)


@permissions.command()
@click.argument("rule", nargs=-1, required=True)
@click.pass_obj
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


@click.command()
@click.argument("name", required=False)
@json_option
@click.pass_obj
def mode(context: CommandContext, name: str | None, as_json: bool) -> None:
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
    context.show({"mode": current, "modes": summaries}, text, as_json=as_json)


@click.command("add-directory")
@click.argument("folder", required=False)
@click.option("--remove", is_flag=True, help="Take it out again.")
@json_option
@click.pass_obj
def add_directory(context: CommandContext, folder: str | None, remove: bool, as_json: bool) -> None:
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
    context.show(folders, "\n  ".join(["The workspace is:", *folders]), as_json=as_json)


def _rulebook(context: CommandContext) -> Rulebook:
    context.harness.require_valid_settings()
    return rulebook_of(context.session) if context.session else load_rulebook(context.harness)
