"""Background tasks for Harmless."""

from typing import Any

from harmless_hookspecs import (
    Harness,
    Option,
    Section,
    Session,
    Settings,
    Tool,
    hookimpl,
    replace,
    when,
)

from . import hooks
from .delivery import FileChannel, SessionChannel, check_target, deliver, deliver_result
from .hooks import Channel, TaskRunner
from .local import LocalRunner
from .queueing import background_task, find_runner, queue_task, restrictions_of, task_status
from .record import Status, Task, new_task_id
from .running import finished, run_prompt, run_task
from .settings import MARK, QUIET, SILENCE, UNATTENDED, TaskSettings, is_quiet
from .worker import serve, until_stopped, work

__all__ = [
    "QUIET",
    "Channel",
    "Status",
    "Task",
    "TaskRunner",
    "check_target",
    "deliver",
    "deliver_result",
    "find_runner",
    "finished",
    "new_task_id",
    "queue_task",
    "restrictions_of",
    "run_prompt",
    "run_task",
    "until_stopped",
    "work",
]


@hookimpl
def register_hookspecs() -> list[object]:
    return [hooks]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("tasks", TaskSettings)]


@hookimpl
def register_options() -> list[Option]:
    return [Option("--runner", "tasks.runner", "Who runs background tasks.", "NAME")]


@hookimpl
@when(child=False)
def register_tools() -> list[Tool]:
    return [background_task, task_status]


@hookimpl
@when(state=QUIET)
def register_context(session: Session) -> list[Section]:
    if not is_quiet(session):
        return []
    text = (
        "Your last reply is sent to the user, who did not just ask for it. If nothing deserves "
        f"their attention, make it empty, or only the word {SILENCE}, and nothing is sent."
    )
    return [Section("quiet", text)]


@hookimpl(optionalhook=True)
@when(state=QUIET)
def may_stay_silent(session: Session) -> bool | None:
    return is_quiet(session) or None


@hookimpl(optionalhook=True)
def register_identity_services() -> dict[str, object]:
    return {"tasks": serve}


@hookimpl
def register_task_runners(harness: Harness) -> list[TaskRunner]:
    return [LocalRunner(harness)]


@hookimpl(trylast=True)
def register_channels(harness: Harness) -> list[Channel]:
    return [FileChannel(harness), SessionChannel(harness)]


@hookimpl(optionalhook=True)
@when(state=UNATTENDED)
def wrap_command(invocation: Any) -> Any:
    """Lets a `harmless` that a task's shell starts know where it is."""
    return replace(invocation, environment={**invocation.environment, MARK: "1"})


@hookimpl
@when(state=UNATTENDED)
def withhold_tools() -> list[str]:
    return [background_task.name, task_status.name]
