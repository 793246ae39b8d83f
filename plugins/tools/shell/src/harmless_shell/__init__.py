"""Shell commands and background jobs."""

import asyncio
from collections.abc import Sequence
from types import ModuleType
from typing import TYPE_CHECKING

from harmless_core import lazy_exports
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
)
from harmless_process import Invocation, Process

from . import wrappers
from .settings import ShellSettings
from .state import JOBS
from .tools import run_shell, shell_kill, shell_output

if TYPE_CHECKING:
    from .directory import shell_directory
    from .job import Job
    from .jobs import find_job, list_jobs, start_job

__all__ = [
    "Invocation",
    "Job",
    "Process",
    "find_job",
    "list_jobs",
    "shell_directory",
    "start_job",
]

_LAZY = {
    "Job": ".job",
    "find_job": ".jobs",
    "list_jobs": ".jobs",
    "start_job": ".jobs",
    "shell_directory": ".directory",
}

if not TYPE_CHECKING:
    __getattr__ = lazy_exports(__name__, _LAZY)


@hookimpl
def register_hookspecs() -> list[ModuleType]:
    return [wrappers]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("shell", ShellSettings, safe_keys=("wait", "output_bytes"))]


@hookimpl
def register_tools(session: Session) -> list[Tool]:
    return [run_shell, shell_output, shell_kill] if session.harness.has_project else []


@hookimpl
def list_background_jobs(session: Session) -> list[BackgroundJob]:
    return [job for job in session.state(JOBS).get() if job.id]


@hookimpl(trylast=True)
async def around_tool(session: Session, call: ToolCall, effects: Sequence[Effect]) -> None:
    """A command runs only in the directory for which the guards judged it."""
    if call.name != run_shell.name:
        return
    from .directory import shell_directory

    directory = shell_directory(session)
    judged = [effect.cwd for effect in effects if isinstance(effect, Run)]
    stale = (
        judged and str(directory) not in judged and str(session.resolve(directory)) not in judged
    )
    # Another plugin may have won the tool's name.
    if stale and (tool := (await session.tools()).get(call.name)) and tool.run is run_shell.run:
        raise ToolError(f"the directory changed to {directory} meanwhile. Send the command again.")


@hookimpl
async def session_closing(session: Session) -> None:
    await asyncio.gather(*(job.stop("the session closed") for job in session.state(JOBS).get()))
