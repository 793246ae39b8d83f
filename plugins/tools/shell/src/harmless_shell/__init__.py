"""Shell commands and background jobs."""

import asyncio
from collections.abc import Sequence
from types import ModuleType

from harmless_hookspecs import (
    BackgroundJob,
    Effect,
    Run,
    Session,
    Settings,
    Tool,
    ToolCall,
    ToolError,
    hookimpl,
    when,
)
from harmless_process import Invocation, Process

from . import jobs
from .directory import shell_directory
from .job import Job
from .jobs import JOBS, find_job, list_jobs, start_job
from .running import run_shell, shell_input, shell_kill, shell_output
from .settings import ShellSettings

__all__ = ["Invocation", "Job", "Process", "find_job", "list_jobs", "shell_directory", "start_job"]


@hookimpl
def register_hookspecs() -> list[ModuleType]:
    return [jobs]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("shell", ShellSettings, safe_keys=("wait", "output_bytes"))]


@hookimpl
@when(project=True)
def register_tools() -> list[Tool]:
    return [run_shell, shell_output, shell_input, shell_kill]


@hookimpl
@when(state=JOBS)
def list_background_jobs(session: Session) -> Sequence[BackgroundJob]:
    return list_jobs(session)


@hookimpl(trylast=True)
@when(tool=run_shell.name)
async def around_tool(session: Session, call: ToolCall, effects: Sequence[Effect]) -> None:
    """A command runs only in the directory for which the guards judged it."""
    directory = shell_directory(session)
    judged = [effect.cwd for effect in effects if isinstance(effect, Run)]
    stale = (
        judged and str(directory) not in judged and str(session.resolve(directory)) not in judged
    ) and not call.arguments.get("cwd")
    # Another plugin may have won the tool's name.
    if stale and (tool := (await session.tools()).get(call.name)) and tool.run is run_shell.run:
        raise ToolError(f"the directory changed to {directory} meanwhile. Send the command again.")


@hookimpl
@when(state=JOBS)
async def session_closing(session: Session) -> None:
    await asyncio.gather(*(job.stop("the session closed") for job in session.state(JOBS).get()))
