"""`/test` and `harmless test`."""

from collections.abc import Sequence

import click

from harmless_core import ListingGroup
from harmless_hookspecs import CommandContext, Session, printable
from harmless_plumbing import json_option

from .calling import session_for
from .discovery import checks_in
from .reporting import NO_CHECKS, describe, exit_code, require_checks
from .running import run_checks
from .selecting import changed_files, narrowed
from .values import Check


@click.group(cls=ListingGroup, default=["run"])
def test() -> None:
    """Find and run the project's tests."""


@test.command()
@json_option
@click.pass_obj
async def discover(context: CommandContext, as_json: bool) -> None:
    """List the checks, and run nothing."""
    folder = context.session.cwd if context.session else context.harness.project
    checks = await checks_in(context.harness, folder)
    rows = [f"{check.command}  (from {check.source})" for check in checks]
    context.show(checks, printable("\n".join(rows)) or NO_CHECKS, as_json=as_json)


@test.command()
@click.argument("names", nargs=-1)
@json_option
@click.pass_obj
async def run(context: CommandContext, names: tuple[str, ...], as_json: bool) -> int:
    """Run every check, or those with these NAMES."""
    session = await session_for(context)
    return await _run(context, session, await require_checks(session, names), as_json)


@test.command()
@json_option
@click.pass_obj
async def smart(context: CommandContext, as_json: bool) -> int:
    """Run the tests that the changed files bear on."""
    session = await session_for(context)
    checks = await require_checks(session)
    if (changed := await changed_files(session)) is not None:
        checks = narrowed(checks, changed, session.cwd)
    if not checks:
        text = "No changed file bears on a check, so nothing ran. `/test run` runs them all."
        context.show([], text, as_json=as_json)
        return 0
    return await _run(context, session, checks, as_json)


async def _run(
    context: CommandContext, session: Session, checks: Sequence[Check], as_json: bool
) -> int:
    results = await run_checks(session, checks)
    text = describe(results)
    context.show(results, printable(text), as_json=as_json)
    if not any(result.refused for result in results):
        session.post(f"The user ran the project's checks:\n{text}")
    return exit_code(results)
