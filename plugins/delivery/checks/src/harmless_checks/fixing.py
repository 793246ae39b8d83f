"""`/fix`: run the checks, hand their failures to the model, and again until they pass."""

from collections.abc import Sequence

import click

from harmless_hookspecs import CommandContext, LimitReached, Session, counted, printable
from harmless_plumbing import Shown, Verb

from .calling import UNAPPROVED, failure, session_for
from .reporting import describe, require_checks
from .running import run_checks
from .settings import MOST_ROUNDS, ChecksSettings
from .state import FIXING
from .values import Check, CheckResult

_REQUEST = (
    "The project's checks fail. Find the cause and fix it. Do not weaken, skip or delete a test "
    "to make it pass; if a test is itself wrong, say so. The checks run again when you stop."
)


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
    session.state(FIXING).set(True)
    try:
        return await _rounds(context, session, checks, " ".join(hint), most, as_json)
    finally:
        session.state(FIXING).set(False)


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
        turn = await session.prompt("\n\n".join(filter(None, [_REQUEST, hint, describe(failed)])))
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
