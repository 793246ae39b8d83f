"""Running checks, and other calls that a command makes, through the gate."""

import asyncio
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from harmless_hookspecs import (
    Answer,
    Approval,
    CommandContext,
    Event,
    HarmlessError,
    QuestionAnswered,
    Session,
    ToolResult,
    TurnResult,
    Unapproved,
    Value,
)
from harmless_plumbing import root_session
from harmless_shell import find_job, shell_directory

from .discovery import Check, find_checks
from .settings import TO_FOLLOW, USED, ChecksSettings

UNAPPROVED = Unapproved.exit_code
_MOST_OUTPUT = 6000
_LONGEST_TALLY = 160
_NOT_FOUND = 127
_TALLY = re.compile(r"^.*\b\d+ (?:passed|failed|passing|failing|errors?)\b.*$", re.MULTILINE)
_SHELL_REMARKS = re.compile(
    r"(?:(?:\A|\n)\[(?:It ends when Harmless|.* in the background\. Use) .*\])*"
    r"(?:(?:\A|\n)Exit code: -?\d+)?\Z"
)


def failure(text: str, exit_code: int) -> HarmlessError:
    error = HarmlessError(text)
    error.exit_code = exit_code
    return error


async def session_for(context: CommandContext) -> Session:
    context.require_project()
    session = await context.ensure_session()
    if session.busy:
        raise HarmlessError("A turn is running. Wait for it or abort it, then try again.")
    return session


async def call_tool(
    session: Session, name: str, arguments: Mapping[str, Any]
) -> tuple[ToolResult, bool]:
    """The result, and whether the call needed an approval that nobody was there to give."""
    unanswered = False

    def hear(speaker: Session, event: Event) -> None:
        nonlocal unanswered
        match event:
            case QuestionAnswered(Approval(), Answer(by="nobody")) if speaker is session:
                unanswered = True

    stop_hearing = session.subscribe(hear)
    try:
        return await session.call(name, arguments), unanswered
    finally:
        stop_hearing()


class CheckResult(Value, frozen=True):
    check: Check
    passed: bool
    exit_code: int | None
    """None if it did not run to an end."""
    output: str
    """The end of what it printed, or why it did not run."""
    summary: str
    """One line, such as "pytest failed with exit code 1: 1 failed, 2 passed in 0.1s"."""
    refused: bool = False
    """It did not start, since a guard or the user said no, or its program is missing."""
    unapproved: bool = False
    """It was refused because nobody was there to approve it."""
    timed_out: bool = False


async def run_checks(session: Session, checks: Sequence[Check] | None = None) -> list[CheckResult]:
    """Run these checks, or else the project's. With none to run, the list is empty."""
    checks = await find_checks(session) if checks is None else checks
    results = [await _run(session, check) for check in checks]
    used = root_session(session).state(USED)
    if not used.get() and any(not result.refused for result in results):
        used.set(True)
    return results


async def prompt_before_checks(session: Session, prompt: str) -> TurnResult:
    """A turn after which the caller runs the checks, so that nobody says they did not run."""
    session.state(TO_FOLLOW).set(True)
    try:
        return await session.prompt(prompt)
    finally:
        session.state(TO_FOLLOW).set(False)


async def _run(session: Session, check: Check) -> CheckResult:
    limit = session.harness.settings(ChecksSettings).timeout
    arguments = {"command": _at_root(session, check.command), "timeout": limit}
    result, unapproved = await call_tool(session, "run_shell", arguments)
    code, job = result.details.get("exit_code"), result.details.get("job")
    if job:
        await find_job(session, job).stop("the check was over")
    # The shell takes a cancellation for itself, to stop its command in good order.
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError
    output = _SHELL_REMARKS.sub("", result.text)
    if len(output) > _MOST_OUTPUT:
        output = f"[The start is left out.]\n{output[-_MOST_OUTPUT:]}"
    if code is None and job:
        summary = f"{check.name} was stopped after {limit:g} s (checks.timeout)"
        return CheckResult(check, False, None, output, summary, timed_out=True)
    if stopped := re.search(r"\[Stopped: (.*)\]\Z", output if result.is_error else ""):
        summary = f"{check.name} was stopped: {stopped[1]}"
        return CheckResult(check, False, None, output, summary, timed_out=True)
    if code is None:
        why = "it needs an approval that nobody could give" if unapproved else output
        summary = f"{check.name} did not run: {' '.join(why.removeprefix('Error: ').split())}"
        return CheckResult(check, False, None, output, summary, True, unapproved)
    if code and (missing := _not_installed(check, code, output)):
        advice = "Install it, or name another command in checks.commands."
        summary = f"{check.name} did not run: {missing} is not installed. {advice}"
        return CheckResult(check, False, code, output, summary, refused=True)
    passed = code == 0 and not result.is_error
    summary = f"{check.name} " + ("passed" if passed else f"failed with exit code {code}")
    # Several tallies, as cargo prints, would each tell only a part.
    if len(tallies := [t.strip("= ") for t in _TALLY.findall(output)]) == 1:
        summary += f": {tallies[0][:_LONGEST_TALLY]}"
    return CheckResult(check, passed, code, output, summary)


def _not_installed(check: Check, code: int, output: str) -> str | None:
    """The program of a discovered check, if its absence is why it ended. No edit mends that."""
    if not check.runner:
        return None
    if re.search(r"(?:: No module named pytest|Command not found: pytest)\s*\Z", output):
        return "pytest"
    program = check.runner.split()[0]
    absent = code == _NOT_FOUND and re.search(rf"{re.escape(program)}: .*not found\s*\Z", output)
    return program if absent else None


def _at_root(session: Session, command: str) -> str:
    """A check starts at the root wherever the model's shell is, and does not move that shell."""
    if shell_directory(session) != session.cwd:
        return f"(cd {shlex.quote(str(session.cwd))} && (\n{command}\n))"
    return (
        f"(\n{command}\n)"
        if re.search(r"\b(?:cd|pushd|export|source|unset)\b|(?:^|\s)\.\s", command)
        else command
    )
