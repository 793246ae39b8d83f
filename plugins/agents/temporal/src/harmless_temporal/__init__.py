"""Harmless tasks on a Temporal task queue."""

from harmless_hookspecs import Harness, Settings, hookimpl
from harmless_tasks import TaskRunner

from .runner import TemporalRunner
from .settings import TemporalSettings


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("temporal", TemporalSettings)]


@hookimpl(optionalhook=True)
def register_task_runners(harness: Harness) -> list[TaskRunner]:
    return [TemporalRunner(harness)]
