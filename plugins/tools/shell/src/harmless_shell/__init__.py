"""Shell commands and background jobs."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from types import ModuleType

from harmless_hookspecs import (
    Approval,
    BackgroundJob,
    Effect,
    Event,
    PendingWork,
    Place,
    QuestionAnswered,
    Run,
    Section,
    Session,
    Settings,
    StateKey,
    Tool,
    ToolCall,
    ToolError,
    ToolResult,
    hookimpl,
    when,
)
from harmless_process import Invocation, Process

from . import jobs
from .directory import PLACE, shell_directory
from .exports import EXPORTS, JUDGED, Judged
from .job import Job
from .jobs import JOBS, find_job, list_jobs, start_job
from .leftovers import end_jobs, pending_work, reminder
from .locating import FINDINGS, locate, settle
from .matching import Matcher
from .running import command_effect, run_shell, shell_input, shell_kill, shell_output
from .settings import ShellSettings
from .watching import end_waits

__all__ = [
    "Invocation",
    "Job",
    "Matcher",
    "Process",
    "command_effect",
    "find_job",
    "list_jobs",
    "shell_directory",
    "start_job",
]

_APPROVED = StateKey[set[str]]("shell.approved", set, set, "process")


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


@hookimpl(optionalhook=True)
@when(state=JOBS)
def send_to_background(session: Session) -> None:
    end_waits(session)


@hookimpl
@when(state=JOBS)
def list_pending_work(session: Session) -> list[PendingWork]:
    return pending_work(session)


@hookimpl
@when(state=[JOBS, PLACE, EXPORTS])
def register_context(session: Session) -> list[Section]:
    """A function is called only when the prompt is fixed anew, as it is by a compaction."""
    return [Section("shell", partial(reminder, session), Place.ENVIRONMENT + 30)]


@hookimpl
@when(event=QuestionAnswered)
def on_event(session: Session, event: Event) -> None:
    if not (isinstance(event, QuestionAnswered) and isinstance(event.question, Approval)):
        return
    if event.answer.accepted and event.answer.by == "person" and not event.question.under_way:
        session.state(_APPROVED).get().add(event.question.call.id)


@hookimpl
@when(state=PLACE)
async def before_tool(session: Session, call: ToolCall) -> ToolCall | None:
    return await locate(session, call)


@hookimpl
@when(state=FINDINGS)
def refine_effects(session: Session, call: ToolCall, effects: Sequence[Effect]) -> None:
    settle(session, call, effects)


@hookimpl(trylast=True)
@when(effect=Run)
async def around_tool(
    session: Session,
    call: ToolCall,
    effects: Sequence[Effect],
    run: Callable[[], Awaitable[ToolResult]],
) -> ToolResult:
    """A command runs only in the directory, and with the variables, that the guards judged."""
    runs, approved = [e for e in effects if isinstance(e, Run)], session.state(_APPROVED).get()
    if call.name == run_shell.name and not call.arguments.get("cwd"):
        await _require_same_directory(session, [each.cwd for each in runs])
    token = JUDGED.set(Judged(session, runs, call.id in approved))
    approved.discard(call.id)
    try:
        return await run()
    finally:
        JUDGED.reset(token)


async def _require_same_directory(session: Session, judged: list[str]) -> None:
    directory = shell_directory(session)
    stale = str(directory) not in judged and str(session.resolve(directory)) not in judged
    # Another plugin may have won the tool's name.
    if stale and (tool := (await session.tools()).get("run_shell")) and tool.run is run_shell.run:
        raise ToolError(f"the directory changed to {directory} meanwhile. Send the command again.")


@hookimpl
@when(state=JOBS)
async def session_closing(session: Session) -> None:
    await end_jobs(session)
