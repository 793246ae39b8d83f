"""`/shipcheck`, `/handoff` and `/ship`."""

from collections.abc import Awaitable

import click
import msgspec

from harmless_hookspecs import CommandContext, ConfigError, HarmlessError, printable
from harmless_plumbing import Shown, Verb, json_option

from . import github, steps
from .drafts import commit_message, draft_handoff
from .readiness import Readiness, assess, describe, stop_at
from .repository import Repository

_tests = click.option("--tests", is_flag=True, help="Run the project's tests first.")
_yes = click.option("-y", "--yes", is_flag=True, help="Do not ask. Deny and ask rules still hold.")


@click.command(cls=Verb)
@_tests
@_yes
async def shipcheck(context: CommandContext, tests: bool, yes: bool) -> Shown:
    """Say whether the change is ready to ship. Exits with 1 if it is blocked."""
    state = await assess(await _repository(context), tests=tests, yes=yes)
    return Shown(state, describe(state), int(bool(state.blockers)))


@click.command(cls=Verb)
@click.option("--local", is_flag=True, help="Use only file names and commits, and ask no model.")
async def handoff(context: CommandContext, local: bool) -> Shown:
    """Draft a commit message, changelog bullets and a release post."""
    repository = await _repository(context)
    state = await assess(repository)
    stop_at(state.hazards, state.hazards, "drafted")
    draft = await draft_handoff(repository, state, local=local)
    return Shown(draft, str(draft))


@click.group(invoke_without_command=True)
@_tests
@_yes
@json_option
@click.pass_context
def ship(parsed: click.Context, /, tests: bool, yes: bool, as_json: bool) -> Awaitable[int] | None:
    """Commit, push and open a pull request. Alone, it previews and changes nothing."""
    if parsed.invoked_subcommand is None:
        return _preview(parsed.obj, tests, yes, as_json)
    if tests or yes or as_json:
        raise ConfigError(f"Put the options after `{parsed.invoked_subcommand}`.")
    return None


@ship.command(cls=Verb)
@click.option("--all", "-a", "everything", is_flag=True, help="Stage every change and new file.")
@click.option("--staged-only", is_flag=True, help="Commit only what is staged.")
@click.option("--message", "-m", help="The message, in place of the draft.")
@_tests
@_yes
async def commit(
    context: CommandContext,
    /,
    everything: bool,
    staged_only: bool,
    message: str | None,
    **flags: bool,
) -> None:
    """Commit, unless there are conflict markers or likely secrets."""
    if everything == staged_only:
        raise ConfigError("Say what to commit: give either --all or --staged-only.")
    repository = await _repository(context)
    done = await steps.commit(repository, message, everything=everything, **flags)
    context.print(printable(done))


@ship.command(cls=Verb)
@click.option("--remote", metavar="NAME", help="The remote, if not the usual one.")
@_tests
@_yes
async def push(context: CommandContext, /, remote: str | None, **flags: bool) -> None:
    """Push this branch, never by force, after scanning every commit that would go."""
    context.print(printable(await steps.push(await _repository(context), remote, **flags)))


@ship.command(cls=Verb)
@click.option("--base", metavar="BRANCH", help="The branch to merge into.")
@click.option("--title", help="By default, the subject of the branch's first commit.")
@click.option("--body", help="By default, the commits and whether the tests passed.")
@_tests
@_yes
async def pr(
    context: CommandContext, /, base: str | None, title: str | None, body: str | None, **flags: bool
) -> None:
    """Open a draft pull request with gh, or print the command if gh is missing."""
    repository = await _repository(context)
    context.print(printable(await steps.pull_request(repository, base, title, body, **flags)))


@ship.command(cls=Verb)
async def status(context: CommandContext) -> Shown:
    """Show the checks and the review of this branch's open pull request."""
    repository = await _repository(context)
    if not (branch := await repository.branch()):
        raise HarmlessError("HEAD is on no branch. Switch to the pull request's branch.")
    found = await github.open_for(repository.session, branch)
    missing = printable(f"{branch} has no open pull request. `/ship pr` opens one.")
    return Shown(found, str(found or missing))


async def _repository(context: CommandContext) -> Repository:
    return Repository(await context.ensure_session())


async def _preview(context: CommandContext, tests: bool, yes: bool, as_json: bool) -> int:
    repository = await _repository(context)
    state = await assess(repository, tests=tests, yes=yes)
    message = state.changes and commit_message(repository.session, state.head, state.changes)
    parts = [describe(state), message and f"Commit message:\n{message}", f"Next: {_next(state)}"]
    data = msgspec.to_builtins(state) | {"message": message or None}
    context.show(data, printable("\n\n".join(part for part in parts if part)), as_json=as_json)
    return int(bool(state.blockers))


def _next(state: Readiness) -> str:
    if state.blockers:
        return "clear the blockers"
    if state.changes:
        return "/ship commit --all"
    if state.unpushed:
        return "/ship push"
    return "nothing to ship" if state.branch == state.base or not state.head else "/ship pr"
