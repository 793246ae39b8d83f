"""`harmless hooks` and `/hooks`."""

from typing import Any

import click

from harmless_assets import Hook, HookKind
from harmless_hookspecs import CommandContext, Harness, printable
from harmless_plumbing import json_option

from .loading import find_hooks, hook_kinds
from .scoped import all_scoped
from .scripts import untrusted_script
from .values import PROJECT_FILE, SUPPLIERS


@click.command()
@click.argument("verb", type=click.Choice(["list"]), required=False, metavar="[list]")
@json_option
@click.pass_obj
async def hooks(context: CommandContext, verb: str | None, as_json: bool) -> None:
    """List the hooks, their files and whether each is active. None is run."""
    harness = context.harness
    found = await find_hooks(harness)
    every = [*found.hooks, *await all_scoped(harness, found)]
    kinds = await hook_kinds(harness)
    rows = [_row(harness, hook, kinds) for hook in every]
    nothing = (
        f"There are no hooks. Write them in {harness.config_dir}/hooks.json or {PROJECT_FILE}."
    )
    text = "\n".join(map(_lines, rows) if rows else [nothing])
    context.show(rows, printable(text), as_json=as_json)


def _row(harness: Harness, hook: Hook, kinds: dict[str, HookKind]) -> dict[str, Any]:
    script = None if hook.inactive else untrusted_script(harness, hook, harness.project)
    unserved = hook.kind in SUPPLIERS and hook.kind not in kinds
    file, _, line = hook.place.rpartition(":")
    return {
        "event": hook.event,
        "matcher": hook.matcher,
        "if": hook.condition,
        "type": hook.kind,
        "action": hook.action if hook.kind else "",
        "file": file or None,
        "line": int(line) if file and line.isdigit() else None,
        "active": not hook.inactive,
        "problem": hook.inactive
        or (f"it fails until you trust {script}; run `harmless trust`" if script else "")
        or (f"it fails without {SUPPLIERS[hook.kind]}" if unserved else ""),
    }


def _lines(row: dict[str, Any]) -> str:
    when = " ".join(filter(None, (row["event"], row["matcher"], row["if"] and f"if {row['if']}")))
    action = row["type"] and f"  {row['type']}: {' '.join(row['action'].split())}"
    place = f"{row['file']}:{row['line']}" if row["file"] else "from a plugin"
    problem = row["problem"] and f"  ({row['problem']})"
    return f"{'active' if row['active'] else 'off':<7} {when}{action}\n        {place}{problem}"
