"""`/paths`, and what the commands have in common."""

from contextlib import suppress
from typing import Any

import click

from harmless_hookspecs import CommandContext, ConfigError, Harness, counted, require_plugin
from harmless_plumbing import Shown, Verb

from .ledger import Branch, Workspace


def workspace_of(context: CommandContext) -> Workspace:
    harness = context.harness
    if not harness.has_project:
        raise ConfigError("A chat has no files to branch. Start Harmless in a project's folder.")
    require_plugin(harness, "undo")
    return Workspace(harness, context.session.cwd if context.session else harness.project)


@click.command(cls=Verb)
def paths(context: CommandContext) -> Shown:
    """List the workspace's paths."""
    ledger = workspace_of(context).read()
    found = [_facts(context.harness, path, ledger.current) for path in ledger.paths]
    width = max((len(path.name) for path in ledger.paths), default=0)
    lines = [_line(facts, width) for facts in found]
    if found and not ledger.current:
        lines.append("A switch was cut short. `/path switch NAME` finishes it, and loses nothing.")
    text = "\n".join(lines) or "There are no paths yet. `/path fork NAME` makes one."
    return Shown(found, text)


def _facts(harness: Harness, path: Branch, current: str) -> dict[str, Any]:
    facts = {"name": path.name, "current": path.name == current, "parent": path.parent or None}
    with suppress(ConfigError):  # Its session may have been deleted.
        if path.session:
            summary = harness.read_session(path.session).summary
            talk = {"turns": summary.turns, "last_prompt": summary.last_prompt}
            return {**facts, "session": path.session, **talk}
    return {**facts, "session": None, "turns": 0, "last_prompt": ""}


def _line(facts: dict[str, Any], width: int) -> str:
    parts = [counted(facts["turns"], "turn")]
    parts += [f"from {facts['parent']}"] * bool(facts["parent"])
    parts += [f'"{" ".join(facts["last_prompt"].split())[:60]}"'] * bool(facts["last_prompt"])
    return f"{'*' if facts['current'] else ' '} {facts['name']:{width}}  {', '.join(parts)}"
