"""`/shipcheck`, `/handoff` and `/ship`."""

import os
import re
import shlex
from collections.abc import Awaitable

import click
import msgspec

from harmless_hookspecs import CommandContext, ConfigError, HarmlessError, counted, printable
from harmless_plumbing import Shown, Verb, json_option
from harmless_process import find_program

from . import branches, github
from .drafts import commit_message, draft_handoff, drafted_message
from .gate import Refused, execute, through_gate
from .hazards import find_hazards, lines_of, scan_staged
from .readiness import Readiness, assess, bullets, describe, save_record, stop_at
from .repository import CACHE, Repository, unpushed

_NO_CACHE = f":(top,exclude,glob)**/{CACHE}/**"
_tests = click.option("--tests", is_flag=True, help="Run the project's tests first.")
_branch = click.option(
    "--branch", "-b", metavar="NAME", help="A new branch to make first, or this one, to stay on it."
)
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
@click.option("--message", "-m", help="The message. By default, the model writes it.")
@_branch
@_tests
@_yes
async def commit(
    context: CommandContext,
    everything: bool,
    staged_only: bool,
    message: str | None,
    branch: str | None,
    tests: bool,
    yes: bool,
) -> None:
    """Commit, on a new branch if this is the default one. Stops at conflicts and secrets."""
    if everything == staged_only:
        raise ConfigError("Say what to commit: give either --all or --staged-only.")
    repository = await _repository(context)
    session = repository.session
    state = await assess(
        repository, ["work tree" if everything else "staged"], tests=tests, yes=yes
    )
    stop_at(state.blockers, state.hazards, "committed")
    if not (changes := [change for change in state.changes if everything or change.staged]):
        hint = " Stage some files, or give --all." if state.changes else ""
        raise HarmlessError(f"There is nothing to commit.{hint}")
    new = await _new_branch(repository, state, branch)
    if message is None:
        message = await commit_message(repository, state, changes, staged=staged_only)
    text, subject = message, _subject(message)
    _check_words(repository, "message", text, "committed")
    if branch is None and state.head and state.remote and branches.on_default(state):
        new = await branches.name_for(repository, state, subject)

    async def work() -> str:
        await _switch(context, repository, state, new)
        if everything:
            await execute(session, "git", "add", "--all", "--", ":/", _NO_CACHE)
        # Files can change while the question waits, and the index is what gets committed.
        hazards = await scan_staged(repository)
        stop_at(hazards, hazards, "committed, though the files are staged")
        words = "commit", "--cleanup=whitespace", "--file=-"
        return await execute(session, "git", *words, input=os.fsencode(text))

    line = "git add --all && " * everything + shlex.join(["git", "commit", "-m", subject])
    line = _switching(new) + line
    files = bullets([f"{change.status} {change.path}" for change in changes], "")
    await through_gate(session, line, work, yes=yes, preview="\n".join([text, "", *files]))
    head = await repository.resolve("HEAD")
    tested = "not run" if await repository.changes() else state.tests
    record = save_record(session.harness, head, new or state.branch, tested)
    done = (
        f"Committed {head[:10]} on {new or state.branch}: {subject}\n"
        f"{counted(len(changes), 'file')}, tests {state.tests}. Record: {record}"
    )
    context.print(printable(done))


@ship.command(cls=Verb)
@click.option("--remote", metavar="NAME", help="The remote, if not the usual one.")
@_branch
@_tests
@_yes
async def push(
    context: CommandContext, remote: str | None, branch: str | None, tests: bool, yes: bool
) -> None:
    """Push this branch, never by force, after scanning every commit that would go.

    The default branch is pushed only if --branch names it.
    """
    repository = await _repository(context)
    session = repository.session
    state = await assess(repository, ["unpushed"], tests=tests, yes=yes, remote=remote)
    stop_at(state.blockers, state.hazards, "pushed")
    new = await _new_branch(repository, state, branch)
    pushed = new or state.branch
    target = _target(state, pushed)
    if await repository.resolve(f"refs/remotes/{target}") == state.head:
        context.print(printable(f"{target} is up to date."))
        return
    if branch is None and branches.on_default(state):
        raise await branches.stay_off_default(repository, state)
    if state.behind and not new:
        raise HarmlessError(
            f"{target} has {counted(state.behind, 'commit')} that this branch lacks, and a push "
            "is never forced. Pull first."
        )
    ref = f"refs/heads/{pushed}"
    tracked = await repository.text("config", "--get", f"branch.{pushed}.merge")

    async def work() -> str:
        if branch is None and await branches.default_of_remote(repository, state.remote) == pushed:
            raise await branches.stay_off_default(repository, state)
        await _switch(context, repository, state, new)
        if await repository.resolve(ref) != state.head:
            raise HarmlessError("The branch moved after it was scanned. Run this again.")
        # With both ends spelt out, no setting and no "+" in a name can force or widen the push.
        flags = ["--no-follow-tags", "--recurse-submodules=check"]
        flags += [] if tracked else ["--set-upstream"]
        return await execute(session, "git", "push", *flags, "--", state.remote, f"{ref}:{ref}")

    name = ref if pushed.startswith(("+", "-")) else pushed
    commits = await repository.log("--format=%h %s", "-20", *unpushed(state.remote), "--")
    line = _switching(new) + shlex.join(["git", "push", state.remote, name])
    await through_gate(session, line, work, yes=yes, preview=commits)
    left = f" {counted(len(state.changes), 'file')} not committed." if state.changes else ""
    context.print(printable(f"Pushed {counted(state.unpushed, 'commit')} to {target}.{left}"))


@ship.command(cls=Verb)
@click.option("--base", metavar="BRANCH", help="The branch to merge into.")
@click.option("--title", help="By default, the subject of the branch's first commit.")
@click.option("--body", help="By default, the commits and whether the tests passed.")
@_tests
@_yes
async def pr(
    context: CommandContext,
    base: str | None,
    title: str | None,
    body: str | None,
    tests: bool,
    yes: bool,
) -> None:
    """Open a draft pull request with gh, or print the command if gh is missing."""
    repository = await _repository(context)
    session = repository.session
    state = await assess(repository, tests=tests, yes=yes)
    stop_at(state.blockers, state.hazards, "opened")
    base = state.base if base is None else base
    subjects = await _proposed(repository, state, base)
    title = subjects[0] if title is None else title
    if body is None:
        body = "\n".join([*(f"- {subject}" for subject in subjects), "", f"Tests: {state.tests}."])
    _check_words(repository, "title", title, "opened")
    _check_words(repository, "body", f"{body}.", "opened")
    head = await github.head_of(repository, state.branch)
    fields = {"base": base, "head": head, "title": title, "body": body}
    words = ["pr", "create", "--draft", *(f"--{key}={value}" for key, value in fields.items())]
    line = shlex.join(["gh", *words])

    async def announce(text: str, url: str | None = None, *, created: bool = False) -> str:
        remarks = await session.harness.hooks.collect(
            "pull_request_attempted",
            session=session,
            title=title,
            url=url,
            created=created,
            readiness=msgspec.to_builtins(state),
        )
        return printable("\n".join([text, *remarks]))

    if not find_program("gh"):
        context.print(await announce(f"gh is not installed. Where it is, run:\n{line}"))
        return
    try:
        output = await through_gate(session, line, lambda: execute(session, "gh", *words), yes=yes)
    except Refused:
        raise
    except HarmlessError as error:
        if "already exists" in str(error):
            raise
        raise HarmlessError(await announce(str(error))) from None
    url = next(reversed(re.findall(r"https?://\S+", output)), None)
    opened = f"Opened a draft pull request: {url or title}"
    context.print(await announce(opened, url, created=True))


@ship.command(cls=Verb)
async def status(context: CommandContext) -> Shown:
    """Show the checks and the review of this branch's open pull request."""
    repository = await _repository(context)
    if not (branch := await repository.branch()):
        raise HarmlessError("HEAD is on no branch. Switch to the pull request's branch.")
    found = await github.open_for(repository, branch)
    missing = printable(f"{branch} has no open pull request. `/ship pr` opens one.")
    return Shown(found, str(found or missing))


async def _repository(context: CommandContext) -> Repository:
    return Repository(await context.ensure_session())


async def _new_branch(repository: Repository, state: Readiness, named: str | None) -> str | None:
    if named is None or named == state.branch:
        return None
    await branches.require_new(repository, state, named)
    return named


def _switching(new: str | None) -> str:
    return f"{shlex.join(['git', 'switch', '-c', new])} && " if new else ""


async def _switch(
    context: CommandContext, repository: Repository, state: Readiness, new: str | None
) -> None:
    if new:
        await branches.switch_to_new(repository, state, new)
        context.print(printable(f"Left {state.branch} for a new branch, {new}."))


async def _preview(context: CommandContext, tests: bool, yes: bool, as_json: bool) -> int:
    repository = await _repository(context)
    state = await assess(repository, tests=tests, yes=yes)
    message = state.changes and drafted_message(repository.session, state.head, state.changes)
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
        return "/ship push --branch NAME" if branches.on_default(state) else "/ship push"
    return "nothing to ship" if state.branch == state.base or not state.head else "/ship pr"


async def _proposed(repository: Repository, state: Readiness, base: str) -> list[str]:
    """The subjects of the commits that a pull request would hold."""
    target = _target(state, state.branch)
    if base == state.branch:
        step = "/ship commit --all" if state.changes else "/ship push --branch NAME"
        raise HarmlessError(f"{base} is the base branch. `{step}` takes your work to a new one.")
    if not (base and (tip := await repository.tip(state.remote, base))):
        cause = f"There is no branch {base!r}" if base else "The base branch is not known"
        raise ConfigError(f"{cause}. Name one with --base.")
    if await repository.resolve(f"refs/remotes/{target}") != state.head:
        raise HarmlessError(f"This branch differs from {target}. Run `/ship push` first.")
    if not (subjects := await repository.subjects(tip)):
        raise HarmlessError(f"{state.branch} has no commits that {base} lacks.")
    return subjects


def _target(state: Readiness, branch: str) -> str:
    if not state.head:
        raise HarmlessError("There is no commit yet. Run `/ship commit` first.")
    if not state.remote:
        raise HarmlessError(
            "There is no remote to push to. Add one with `git remote add origin URL`, "
            "or choose one with `git config remote.pushDefault NAME`."
        )
    return f"{state.remote}/{branch}"


def _check_words(repository: Repository, what: str, text: str, undone: str) -> None:
    if not text.strip() or "\0" in text:
        raise ConfigError(f"The {what} is empty or holds a NUL. Write another, or leave it out.")
    hazards = find_hazards(lines_of(text, what), repository.session.harness.scrub)
    stop_at(hazards, (), undone)


def _subject(message: str) -> str:
    return message.strip().partition("\n")[0].strip()
