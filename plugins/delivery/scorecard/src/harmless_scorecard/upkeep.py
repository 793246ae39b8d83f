"""The commands that look after the ledger's file."""

import os
from datetime import UTC, datetime
from pathlib import Path

import click

from harmless_core import write_private
from harmless_hookspecs import CommandContext, HarmlessError, Question, printable
from harmless_plumbing import Shown, Verb, yes_option

from .ledger import Ledger, ledger_path


@click.command(cls=Verb)
def path(context: CommandContext) -> Shown:
    """Print where the ledger is."""
    file = ledger_path(context.harness)
    return Shown({"path": file}, str(file))


@click.command(cls=Verb)
def doctor(context: CommandContext) -> Shown:
    """Name the ledger's damaged lines. Exits with 1 if there are any."""
    file = ledger_path(context.harness)
    ledger = Ledger(file)
    lines = [f"{file}: entries {ledger.entries}, damaged lines {len(ledger.damaged)}"]
    lines += [f"  line {number}: {reason}" for number, reason in ledger.damaged.items()]
    if ledger.damaged:
        lines.append("They are skipped. Run `/scorecard export`, then mend or delete them.")
    damaged = [{"line": number, "error": reason} for number, reason in ledger.damaged.items()]
    data = {"path": file, "entries": ledger.entries, "damaged": damaged}
    return Shown(data, "\n".join(lines), int(bool(damaged)))


@click.command(cls=Verb)
@click.argument("destination", metavar="[PATH]", required=False)
def export(context: CommandContext, destination: str | None) -> None:
    """Copy the ledger as it is, to PATH or beside itself."""
    file = _existing(context)
    target = file.parent
    if destination is not None:
        cwd = context.session.cwd if context.session else Path.cwd()
        target = cwd / os.path.expanduser(destination)
    if target.is_dir():
        target /= _stamped("export")
    if os.path.lexists(target):
        raise HarmlessError(printable(f"{target} exists already. Give another path."))
    write_private(target, file.read_bytes())
    context.print(printable(f"Copied the ledger to {target}"))


@click.command(cls=Verb)
@yes_option
async def reset(context: CommandContext, yes: bool) -> None:
    """Start an empty ledger, and keep the old one as a backup."""
    file = _existing(context)
    question = Question("Empty the scorecard of every project? A backup is kept.")
    if not yes:
        await context.confirm(question, "The scorecard is unchanged.")
    backup = file.rename(file.with_name(_stamped("backup")))
    context.print(f"The scorecard is empty. Backup: {backup}")


def _existing(context: CommandContext) -> Path:
    if not (file := ledger_path(context.harness)).exists():
        raise HarmlessError("There is no ledger yet. A turn in a git repository starts one.")
    return file


def _stamped(kind: str) -> str:
    return f"scorecard-{kind}-{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}.jsonl"
