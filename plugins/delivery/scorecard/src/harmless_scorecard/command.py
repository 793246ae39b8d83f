"""`/scorecard`."""

import os
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click
import msgspec

from harmless_core import write_private
from harmless_hookspecs import (
    CommandContext,
    ConfigError,
    HarmlessError,
    Notice,
    Question,
    Session,
    printable,
)
from harmless_plumbing import Shown, Verb, json_option, yes_option

from . import views
from .ledger import Ledger, Outcome, PullRequest, Verification, append, ledger_path
from .tracking import ScorecardSettings, close_branch, find_place, require_place

_URL = re.compile(r"https://[\w.:-]+/[\w./~%#?=&-]+", re.ASCII)
_GITHUB = re.compile(r"https://[\w.:-]+/[\w.-]+/[\w.-]+/pull/\d+", re.ASCII)


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def scorecard(parsed: click.Context, /, as_json: bool) -> None:
    """Show how many pull requests shipped with good evidence, in all projects."""
    if parsed.invoked_subcommand is None:
        context: CommandContext = parsed.obj
        figures = views.totals(_read(context), find_place(_cwd(context)))
        today = datetime.now().astimezone().date()
        context.show(figures, views.overview(figures, today), as_json=as_json)
    elif as_json:
        raise ConfigError(f"Put --json after `{parsed.invoked_subcommand}`.")


@scorecard.command(cls=Verb)
def current(context: CommandContext) -> Shown:
    """Show the turns and tokens on this branch since it was last closed."""
    figures = views.open_branch(_read(context), require_place(_cwd(context)))
    return Shown(figures, views.open_line(figures))


@scorecard.command(cls=Verb)
@click.argument("limit", type=click.IntRange(1), default=10)
def prs(context: CommandContext, limit: int) -> Shown:
    """List the latest closed pull requests."""
    recent = _read(context).pull_requests[::-1][:limit]
    text = "\n".join(map(views.listed, recent)) or "No pull request has been closed yet."
    return Shown(recent, text)


@scorecard.command(cls=Verb)
def pr(context: CommandContext, number: int) -> Shown:
    """Show one entry's score, evidence and sessions."""
    found = _numbered(_read(context), number)
    return Shown(found, views.audit(found))


@scorecard.command(cls=Verb)
@click.argument("label", nargs=-1, required=True)
@click.option("--url", help="The pull request's address.")
@click.option("--tests", is_flag=True, help="Run the project's tests first.")
@click.option("-y", "--yes", is_flag=True, help="Run the tests without asking.")
async def close(
    context: CommandContext, label: tuple[str, ...], url: str | None, tests: bool, yes: bool
) -> Shown:
    """Close this branch as one pull request, and score it."""
    if not (name := " ".join(label).strip()):
        raise ConfigError("The label is empty. Say in a few words what the change is.")
    if url is not None and not _URL.fullmatch(url):
        raise ConfigError("--url takes an address such as https://github.com/OWNER/REPO/pull/1.")
    require_place(_cwd(context))
    _read(context)
    session = await _writing_session(context)
    hooks = context.harness.hooks.strict
    readiness = await hooks.first("assess_readiness", session=session, tests=tests, yes=yes)
    if tests and readiness is None:
        raise HarmlessError("--tests needs the ship plugin. Install or enable it.")
    closed = close_branch(session, name, url, False, readiness)
    hint = " Scoring needs the ship plugin." if readiness is None else ""
    return Shown(closed, views.closed_line(closed) + hint)


@scorecard.command(cls=Verb)
@click.option("--all", "every", is_flag=True, help="The latest 20 that have a GitHub address.")
async def verify(context: CommandContext, number: int | None, every: bool) -> Shown:
    """Add what GitHub says of a pull request now. Its score stays as it was."""
    if every == (number is not None):
        raise ConfigError("Give either an entry's number or --all.")
    ledger = _read(context)
    chosen = ledger.pull_requests if number is None else [_numbered(ledger, number)]
    urls = {pr.number: url for pr in chosen if (url := pr.close.url) and _GITHUB.match(url)}
    if not urls:
        raise HarmlessError("There is no GitHub address to verify. `close --url` records one.")
    session = await _writing_session(context)
    results: list[dict[str, Any]] = []
    lines = []
    for entry, url in list(urls.items())[-20:]:
        try:
            outcome = await _look_up(session, url)
        except HarmlessError as error:
            results.append({"number": entry, "error": str(error)})
            lines.append(f"{entry}: {error}")
        else:
            append(context.harness, Verification(url, outcome))
            results.append({"number": entry, "outcome": outcome})
            lines.append(f"{entry}: {views.remote(outcome)}")
    return Shown(results, "\n".join(lines), int(any("error" in result for result in results)))


async def _look_up(session: Session, url: str) -> Outcome:
    seen = await session.harness.hooks.strict.first("view_pull_request", session=session, url=url)
    if seen is None:
        raise HarmlessError("Verifying needs the ship plugin. Install or enable it.")
    return msgspec.convert(seen, Outcome)


async def _writing_session(context: CommandContext) -> Session:
    if not context.harness.settings(ScorecardSettings).enabled:
        raise ConfigError("The scorecard is off. Set scorecard.enabled = true.")
    return await context.ensure_session()


def _read(context: CommandContext) -> Ledger:
    ledger = Ledger(ledger_path(context.harness))
    if ledger.damaged:
        text = f"Damaged ledger lines skipped: {len(ledger.damaged)}. See `/scorecard doctor`."
        if context.session and context.session.answerer:
            context.session.emit(Notice(text))
        else:
            context.harness.warn(text)
    return ledger


def _numbered(ledger: Ledger, number: int) -> PullRequest:
    if not 1 <= number <= len(ledger.pull_requests):
        raise ConfigError(f"There is no entry {number}. `/scorecard prs` lists them.")
    return ledger.pull_requests[number - 1]


def _cwd(context: CommandContext) -> Path:
    return context.session.cwd if context.session else context.harness.project


@scorecard.command(cls=Verb)
def path(context: CommandContext) -> Shown:
    """Print where the ledger is."""
    file = ledger_path(context.harness)
    return Shown({"path": file}, str(file))


@scorecard.command(cls=Verb)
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


@scorecard.command(cls=Verb)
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


@scorecard.command(cls=Verb)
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
