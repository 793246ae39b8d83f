"""`/test` and `harmless test`."""

from collections.abc import Sequence

import click

from harmless_core import ListingGroup
from harmless_hookspecs import CommandContext, Session
from harmless_plumbing import Shown, Verb

from .calling import session_for
from .discovery import checks_in
from .reporting import NO_CHECKS, describe, exit_code, require_checks
from .running import run_checks
from .selecting import changed_files, narrowed
from .values import Check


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
