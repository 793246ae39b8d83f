"""`harmless hooks` and `/hooks`."""

from typing import Any

import click

from harmless_assets import Hook
from harmless_hookspecs import CommandContext, printable
from harmless_plumbing import json_option

from .accounts import file_of, survey
from .values import PROJECT_FILE


@click.command()
@click.argument("verb", type=click.Choice(["list"]), required=False, metavar="[list]")
@json_option
@click.pass_obj
async def hooks(context: CommandContext, verb: str | None, as_json: bool) -> None:
    """List the hooks, their files and whether each is active. None is run."""
    harness = context.harness
    rows = [_row(hook, problem) for hook, problem in await survey(harness)]
    nothing = (
        f"There are no hooks. Write them in {harness.config_dir}/hooks.json or {PROJECT_FILE}."
    )
    text = "\n".join(map(_lines, rows) if rows else [nothing])
    context.show(rows, printable(text), as_json=as_json)


def _row(hook: Hook, problem: str) -> dict[str, Any]:
    file, line = (None, None) if hook.function else file_of(hook)
    return {
        "event": hook.event,
        "matcher": hook.matcher,
        "if": hook.condition,
        "type": hook.kind,
        "action": hook.action if hook.kind else "",
        "file": file and str(file),
        "line": line,
        "active": not hook.inactive,
        "scoped": hook.scoped,
        "problem": problem,
    }


def _lines(row: dict[str, Any]) -> str:
    when = " ".join(filter(None, (row["event"], row["matcher"], row["if"] and f"if {row['if']}")))
    action = row["type"] and f"  {row['type']}: {' '.join(row['action'].split())}"
    place = ":".join(str(row[key]) for key in ("file", "line") if row[key]) or "from a plugin"
    place += "  (while it is in use)" * row["scoped"]
    problem = row["problem"] and f"  ({row['problem']})"
    return f"{'active' if row['active'] else 'off':<7} {when}{action}\n        {place}{problem}"
