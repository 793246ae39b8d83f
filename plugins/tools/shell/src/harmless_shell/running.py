"""What the three tools do, and how they tell the model of it."""

import asyncio
import re
from collections.abc import Sequence

from harmless_hookspecs import Session, ToolResult

from .directory import enter, leave
from .job import Job
from .jobs import describe_jobs, find_job, launch, send_to_background
from .settings import ShellSettings

_CHANGES_DIRECTORY = re.compile(r"\b(?:cd|pushd|popd)\b")
_ENDS_BY_SETTING_STATE = re.compile(
    r"(?:\A|[;&\n]) *(?:export|source|\.|alias|set|unset|umask|conda activate) [^;&|\n]*\Z"
)


async def read(session: Session, job_id: str | None, timeout: float) -> ToolResult:
    if not job_id:
        return ToolResult(describe_jobs(session))
    job = find_job(session, job_id)
    await job.wait(timeout)
    if job.running:
        return _result(job, [f"{job.id} is {job.status}"], exit_code=None)
    return _result(job, [], job.exit_code)


async def kill(session: Session, job_id: str) -> ToolResult:
    job = find_job(session, job_id)
    notes = [] if job.running else [f"{job.id} had already ended"]
    await job.stop()
    return _result(job, notes, job.exit_code, expected=True)


async def run(
    session: Session, command: str, timeout: float | None, background: bool, network: bool
) -> ToolResult:
    start, notes = enter(session)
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
    if job.last_directory and not job.stopped:
        notes += leave(session, start, job.last_directory)
    elif _CHANGES_DIRECTORY.search(command):
        notes.append(f"The shell did not reach its end, so the directory is still {start}")
    if _ENDS_BY_SETTING_STATE.search(command.strip()[-500:]):
        notes.append("Each call is a new shell: variables and options do not carry over")
    if job.running:
        return _backgrounded(session, job, notes, "What the command started is still running")
    return _result(job, notes, job.exit_code)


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
