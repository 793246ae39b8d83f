"""`/test`, and `/fix`, which hands what fails to the model until the checks pass."""

import shlex
from collections.abc import Sequence

import click

from harmless_core import ListingGroup
from harmless_hookspecs import (
    CommandContext,
    ConfigError,
    HarmlessError,
    LimitReached,
    Session,
    counted,
    did_you_mean,
    printable,
)
from harmless_plumbing import Shown, Verb

from .discovery import Check, changed_files, checks_in, find_checks, narrowed
from .running import UNAPPROVED, CheckResult, failure, prompt_before_checks, run_checks, session_for
from .settings import MOST_ROUNDS, ChecksSettings

NO_CHECKS = (
    "No tests were found for Python, npm, cargo, go or make. Name a command in config.toml: "
    '[checks] commands = ["./check.sh"]. A project must be trusted to set it.'
)
_REQUEST = (
    "The project's checks fail. Find the cause and fix it. Do not weaken, skip or delete a test "
    "to make it pass; if a test is itself wrong, say so. The checks run again when you stop."
)


async def require_checks(session: Session, names: Sequence[str] = ()) -> list[Check]:
    if not (checks := await find_checks(session)):
        raise HarmlessError(NO_CHECKS)
    known = [check.name for check in checks]
    if unknown := [name for name in names if name not in known]:
        raise ConfigError(
            f"There is no check {unknown[0]!r}.{did_you_mean(unknown[0], known)} "
            f"The checks are: {', '.join(known)}."
        )
    return [check for check in checks if not names or check.name in names]


def describe(results: Sequence[CheckResult]) -> str:
    """The output of those that failed, and then a line for each."""
    failed = [result for result in results if not (result.passed or result.refused)]
    parts = [f"$ {result.check.command}\n{result.output}".rstrip() + "\n" for result in failed]
    for result in results:
        command = result.check.command
        shown = f"  ({command})" if result.passed and command != result.check.name else ""
        parts.append(result.summary + shown)
        if result.unapproved:
            parts.append(f"  To let it run: harmless --allow {shlex.quote(f'Bash({command})')} ...")
    return "\n".join(parts)


def exit_code(results: Sequence[CheckResult]) -> int:
    if all(result.passed for result in results):
        return 0
    return UNAPPROVED if all(result.passed or result.unapproved for result in results) else 1


@click.group(cls=ListingGroup, default=["run"])
def test() -> None:
    """Find and run the project's tests."""


@test.command(cls=Verb)
async def discover(context: CommandContext) -> Shown:
    """List the checks, and run nothing."""
    folder = context.session.cwd if context.session else context.harness.project
    checks = await checks_in(context.harness, folder)
    rows = [f"{check.command}  (from {check.source})" for check in checks]
    return Shown(checks, "\n".join(rows) or NO_CHECKS)


@test.command(cls=Verb)
async def run(context: CommandContext, names: tuple[str, ...]) -> Shown:
    """Run every check, or those with these NAMES."""
    session = await session_for(context)
    return await _run(session, await require_checks(session, names))


@test.command(cls=Verb)
async def smart(context: CommandContext) -> Shown:
    """Run the tests that the changed files bear on."""
    session = await session_for(context)
    checks = await require_checks(session)
    if (changed := await changed_files(session)) is not None:
        checks = narrowed(checks, changed, session.cwd)
    if not checks:
        text = "No changed file bears on a check, so nothing ran. `/test run` runs them all."
        return Shown([], text)
    return await _run(session, checks)


async def _run(session: Session, checks: Sequence[Check]) -> Shown:
    results = await run_checks(session, checks)
    text = describe(results)
    if not any(result.refused for result in results):
        session.post(f"The user ran the project's checks:\n{text}")
    return Shown(results, text, exit_code(results))


@click.command(cls=Verb)
@click.option(
    "--max", "most", type=click.IntRange(1, MOST_ROUNDS), metavar="N", help="The most rounds."
)
async def fix(
    context: CommandContext, hint: tuple[str, ...], most: int | None, as_json: bool
) -> Shown:
    """Have the model fix what fails until the checks pass. HINT is passed on to it."""
    session = await session_for(context)
    # Found once, so that the model cannot pass by removing what a check was discovered by.
    checks = await require_checks(session)
    most = most or session.harness.settings(ChecksSettings).fix_rounds
    return await _rounds(context, session, checks, " ".join(hint), most, as_json)


async def _rounds(
    context: CommandContext,
    session: Session,
    checks: Sequence[Check],
    hint: str,
    most: int,
    as_json: bool,
) -> Shown:
    rounds, blocked = 0, False
    while True:
        results = await run_checks(session, checks)
        if ending := _ending(results, rounds, most, blocked):
            break
        rounds += 1
        failed = [result for result in results if not result.passed]
        if not as_json:
            summaries = "; ".join(result.summary for result in failed)
            context.print(printable(f"Round {rounds} of {most}: {summaries}"))
        request = "\n\n".join(filter(None, [_REQUEST, hint, describe(failed)]))
        turn = await prompt_before_checks(session, request)
        if turn.outcome != "done":
            if turn.error and context.in_shell:
                raise failure(turn.error, turn.exit_code)
            ending = turn.exit_code, f"Round {rounds} ended early. {turn.error or ''}".strip()
            break
        blocked = bool(turn.unapproved)
    code, text = ending
    data = {"passed": code == 0, "rounds": rounds, "message": text, "results": results}
    return Shown(data, f"{describe(results)}\n{text}", code)


def _ending(
    results: Sequence[CheckResult], rounds: int, most: int, blocked: bool
) -> tuple[int, str] | None:
    after = f"after {counted(rounds, 'round')}"
    if all(result.passed for result in results):
        return 0, f"The checks pass {after}." if rounds else "There is nothing to fix."
    if refused := [result for result in results if result.refused]:
        return UNAPPROVED if refused[0].unapproved else 1, "Stopped, since a check cannot run."
    if blocked:
        return UNAPPROVED, (
            "Stopped, since the model needs an approval that nobody could give. "
            "Give --permission-mode accept-edits or --allow RULE."
        )
    if rounds >= most:
        return LimitReached.exit_code, f"The checks still fail {after}. Run `/fix` again to go on."
    return None
