"""`/scorecard`."""

import re
from datetime import datetime
from pathlib import Path
from typing import Any

import click
import msgspec

from harmless_hookspecs import CommandContext, ConfigError, HarmlessError, Notice, Session
from harmless_plumbing import Shown, Verb, json_option

from . import upkeep, views
from .closing import close_branch
from .entries import Outcome, Verification
from .ledger import Ledger, PullRequest, append, ledger_path
from .places import find_place, require_place
from .settings import ScorecardSettings

_URL = re.compile(r"https://[\w.:-]+/[\w./~%#?=&-]+", re.ASCII)
_GITHUB = re.compile(r"https://[\w.:-]+/[\w.-]+/[\w.-]+/pull/\d+", re.ASCII)


@click.group(
    invoke_without_command=True, commands=[upkeep.doctor, upkeep.export, upkeep.path, upkeep.reset]
)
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
