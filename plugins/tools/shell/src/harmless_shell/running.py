"""The three tools, and what they tell the model."""

import asyncio
import re
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import Act, Effect, Run, Session, ToolError, ToolResult, tool

from .directory import enter, leave, shell_directory
from .job import Job
from .jobs import describe_jobs, find_job, launch, send_to_background
from .settings import ShellSettings

_Seconds = Annotated[float, Meta(ge=0)]
_CHANGES_DIRECTORY = re.compile(r"\b(?:cd|pushd|popd)\b")
_ENDS_BY_SETTING_STATE = re.compile(
    r"(?:\A|[;&\n]) *(?:export|source|\.|alias|set|unset|umask|conda activate) [^;&|\n]*\Z"
)


def _effects(
    session: Session, command: str, cwd: str | None, network: bool, outside: bool
) -> list[Effect]:
    cwd = str(session.resolve(cwd) if cwd else shell_directory(session))
    return [Run(command, cwd, confinable=True, network=network, outside=outside)]


@tool(effects=_effects, upfront=True)
async def run_shell(
    session: Session,
    command: str,
    timeout: Annotated[_Seconds | None, "seconds to wait, then it becomes a background job"] = None,
    background: bool = False,
    tty: bool = False,
    cwd: str | None = None,
    network: bool = False,
    outside: Annotated[bool, "ask the user to run it outside the sandbox"] = False,
) -> ToolResult:
    """Run a bash command, with no stdin or terminal. Only the directory carries over."""
    if tty:
        raise ToolError("there is no terminal.")
    start, notes = (session.resolve(cwd), []) if cwd else enter(session)
    job = await launch(session, command, start, background=background, network=network)
    if background:
        return _backgrounded(session, job, notes, "Running")
    wait = timeout or session.harness.settings(ShellSettings).wait
    try:
        await job.wait_for_shell(wait)
        if job.stopped:
            await job.wait()
    except asyncio.CancelledError:
        await job.stop("it was interrupted by the user")
    if job.exit_code is None and job.running:
        return _backgrounded(session, job, notes, f"Still running after {wait:g} s, now")
    if cwd:
        pass
    elif job.last_directory and not job.stopped:
        notes += leave(session, start, job.last_directory)
    elif _CHANGES_DIRECTORY.search(command):
        notes.append(f"The shell did not reach its end, so the directory is still {start}")
    if _ENDS_BY_SETTING_STATE.search(command.strip()[-500:]):
        notes.append("Each call is a new shell: variables and options do not carry over")
    if job.running:
        return _backgrounded(session, job, notes, "What the command started is still running")
    return _result(job, notes, job.exit_code)


@tool(effects=[Act("read a job's output", read_only=True)])
async def shell_output(
    session: Session,
    id: str | int | None = None,
    timeout: Annotated[_Seconds, "seconds to wait for it to end"] = 0,
    pattern: str | None = None,
) -> ToolResult:
    """Read a background job's new output. With no id, list the jobs."""
    if not id:
        return ToolResult(describe_jobs(session))
    job = find_job(session, id)
    await job.wait(timeout)
    if job.running:
        return _result(job, [f"{job.id} is {job.status}"], exit_code=None)
    return _result(job, [], job.exit_code)


@tool(effects=[])
async def shell_input(
    session: Session, id: str | int, text: str, timeout: _Seconds | None = None
) -> ToolResult:
    """Type into a job that has a terminal."""
    raise ToolError(f"{find_job(session, id).id} has no terminal.")


@tool(effects=[])
async def shell_kill(session: Session, id: str | int) -> ToolResult:
    """Stop a background job and all that it started."""
    job = find_job(session, id)
    notes = [] if job.running else [f"{job.id} had already ended"]
    await job.stop()
    return _result(job, notes, job.exit_code, expected=True)


def _backgrounded(session: Session, job: Job, notes: Sequence[str], how: str) -> ToolResult:
    send_to_background(session, job)
    note = f'{how} in the background. Use shell_output or shell_kill with id "{job.id}"'
    return _result(job, [*notes, note], job.exit_code)


def _result(
    job: Job, notes: Sequence[str], exit_code: int | None, *, expected: bool = False
) -> ToolResult:
    if job.stopped:
        notes = [*notes, f"Stopped: {job.stopped}"]
    output = job.output.take().rstrip("\n")
    failed = bool(exit_code or job.stopped) and not expected
    lines = [output] if output else []
    lines += [f"[{note}]" for note in (*notes, *job.remarks(output, failed))]
    details: dict[str, int | str] = {"job": job.id} if job.id else {}
    if exit_code is not None:
        lines.append(f"Exit code: {exit_code}")
        details["exit_code"] = exit_code
    return ToolResult("\n".join(lines), is_error=failed, details=details)
