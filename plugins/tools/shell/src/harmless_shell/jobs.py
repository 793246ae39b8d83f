"""A session's jobs, and the hooks by which a plugin, such as a sandbox, changes how they start."""

import errno
import os
from pathlib import Path

from harmless_hookspecs import (
    HarmlessError,
    Session,
    StateKey,
    ToolError,
    hookspec,
    is_one_shot,
    one_line,
    replace,
)
from harmless_process import Invocation, Process

from .directory import shell_directory
from .environment import command_environment
from .exports import Carried
from .job import Job
from .posix import PRELUDE, shell_argv, start_shell
from .processes import MARK
from .settings import ShellSettings

JOBS = StateKey[list[Job]]("shell.jobs", list, list, "process")
# Saved, so that an id in the history never names another job after a resume.
_COUNT = StateKey[int]("shell.jobs_started", int, int, "session")
FREE_MARK = StateKey[str]("shell.mark", str, lambda: os.urandom(6).hex(), "process")
"""How the marks of the session's unconfined commands start."""


@hookspec
def wrap_command(session: Session, invocation: Invocation) -> Invocation | None:
    """Change how a command starts. Chained, so the last plugin is the outermost.

    Raising refuses the command: it never runs unwrapped.
    """


@hookspec
def start_process(
    session: Session, invocation: Invocation, stdin: int, output: int
) -> Process | None:
    """Start a wrapped command some other way, with these descriptors, which stay the caller's.

    The first answer stands. Raising refuses the command.
    """


@hookspec
def runs_any_command(session: Session, outside: bool) -> bool | None:
    """Say that a command needs no yes and no rule of its own, whatever program it runs.

    What one such command exports or types can then reach another, since it could have done the
    same itself. The first answer stands.
    """


def list_jobs(session: Session) -> list[Job]:
    """The background jobs, running or ended, oldest first."""
    return [job for job in session.state(JOBS).get() if job.id]


def find_job(session: Session, job_id: str | int) -> Job:
    """Raises a `ToolError` that lists the jobs if there is no such one."""
    for job in list_jobs(session):
        if job.id.removeprefix("job") == str(job_id).lower().strip().removeprefix("job").strip():
            return job
    raise ToolError(
        f"there is no job {job_id!r}. Jobs end when Harmless exits.\n{describe_jobs(session)}"
    )


async def start_job(session: Session, command: str, *, network: bool = False) -> Job:
    """Start a background job. No guard is asked: the calling tool declares the `Run`."""
    cwd, carried = shell_directory(session), Carried(session, command)
    job = await launch(session, command, cwd, carried, background=True, network=network)
    send_to_background(session, job)
    return job


def describe_jobs(session: Session) -> str:
    return "\n".join(map(_describe, list_jobs(session))) or "There are no background jobs."


async def launch(
    session: Session,
    command: str,
    cwd: Path,
    carried: Carried,
    *,
    background: bool,
    network: bool,
    tty: bool = False,
) -> Job:
    if not command.strip():
        raise ToolError("the command is empty.")
    if "\0" in command:
        raise ToolError("a command cannot hold a NUL character. Write it as printf '\\0'.")
    passed = session.harness.settings(ShellSettings).pass_env
    argv = shell_argv(command, tty=tty, prelude=bool(carried.variables), exports=carried.may_change)
    environment = await command_environment(session, cwd, tty=tty)
    plain = Invocation(argv, environment, command, cwd, network, passed)
    try:
        os.fsencode(command)
        hooks = session.harness.hooks.strict
        wrapped = await hooks.chain("wrap_command", "invocation", session=session, invocation=plain)
        if not isinstance(wrapped, Invocation):
            raise HarmlessError(f"wrap_command answered with {wrapped!r:.200}.")
        mark = f"{'' if wrapped.confinement else session.state(FREE_MARK).get()}-"
        ours = {MARK: mark + os.urandom(6).hex()}
        # The shell itself sets them, so that they reach no wrapper and no sandbox.
        if prelude := await carried.prelude(wrapped):
            ours[PRELUDE] = prelude
        wrapped = replace(wrapped, environment=wrapped.environment | ours, command=command)
        started = await start_shell(session, wrapped, tty=tty)
    except HarmlessError as error:
        raise ToolError(f"the command did not run: {error}") from error
    except UnicodeEncodeError:
        raise ToolError("the command is not valid Unicode, so it did not run.") from None
    except OSError as error:
        if error.errno != errno.E2BIG:
            raise
        raise ToolError("the command is too long to run. Put it in a file, and run that.") from None
    job, jobs = Job(session, wrapped, started, background=background, tty=tty), session.state(JOBS)
    job.variables |= carried.variables
    jobs.set([*(other for other in jobs.get() if other.id or other.running), job])
    return job


def send_to_background(session: Session, job: Job) -> None:
    count = session.state(_COUNT)
    count.set(count.get() + 1)
    job.id = f"job{count.get()}"
    job.is_users = not session.busy and session.answerer is not None

    def announce() -> None:
        if not (job.waiters or job.is_told):  # Whoever waits for the end is about to tell of it.
            # Once a one-shot run has its result, another turn would go unseen.
            wake = session.busy or not (is_one_shot(session) or job.is_users)
            session.post(job.ending, source="shell", wake=wake)
        job.is_told = True

    job.when_ended(announce)


def _describe(job: Job) -> str:
    return f"{job.id} ({job.status}): {one_line(job.command, 200)}"
