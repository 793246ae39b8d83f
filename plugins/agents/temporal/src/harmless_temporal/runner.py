"""The runner `temporal`. The SDK is slow to import, so that waits until this one is chosen."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from harmless_hookspecs import HarmlessError, Harness
from harmless_tasks import Task

from .payloads import CARRIED, Order, check_commit, check_url, limits_of
from .settings import TemporalSettings

if TYPE_CHECKING:
    from .queue import Queue


class TemporalRunner:
    name = "temporal"
    remote = True

    def __init__(self, harness: Harness) -> None:
        self._harness = harness
        self._connected: Queue | None = None

    async def submit(self, task: Task, *, start: bool) -> Task:
        check_url(repository := task.repository or "")
        check_commit(commit := task.commit or "")
        settings = self._harness.settings(TemporalSettings)
        self._warn_of_flags(task)
        async with self._queue() as queue:
            order = Order(
                id=task.id,
                prompt=self._harness.scrub(task.prompt),
                repository=repository,
                commit=commit,
                limits=limits_of(task.restrictions),
                deliver=task.deliver,
                started_by=task.started_by,
                attempts=settings.attempts,
                heartbeat_seconds=settings.heartbeat_seconds,
            )
            return await queue.add(order)

    async def tasks(self) -> Sequence[Task]:
        async with self._queue() as queue:
            return [entry.task for entry in await queue.newest()]

    async def get(self, task_id: str) -> Task:
        async with self._queue() as queue:
            return (await queue.find(task_id)).task

    async def logs(self, task_id: str) -> str:
        async with self._queue() as queue:
            return (await queue.find(task_id)).log

    async def cancel(self, task_id: str) -> Task:
        async with self._queue() as queue:
            task = (await queue.find(task_id)).task
            if not task.ended:
                task = (await queue.stop(task.id)).task
        if task.status != "cancelled":
            raise HarmlessError(f"Task {task.id} has already ended, as {task.status}.")
        return task

    async def retry(self, task_id: str, *, start: bool) -> Task:
        async with self._queue() as queue:
            task, order, _ = await queue.find(task_id)
            if task.status not in ("error", "cancelled"):
                raise HarmlessError(f"Task {task.id} is {task.status}. Start a new one instead.")
            return await queue.add(order)

    def _warn_of_flags(self, task: Task) -> None:
        keys = {held.key for held in task.restrictions.settings} - {*CARRIED, "tasks.runner"}
        flags = (key for key in keys if self._harness.source_of(key) == "flag")
        if names := ", ".join(sorted(flags)):
            self._harness.warn(f"The worker's own settings apply in place of yours for: {names}.")

    @asynccontextmanager
    async def _queue(self) -> AsyncIterator["Queue"]:
        from temporalio.exceptions import TemporalError  # noqa: PLC0415

        from .queue import Queue, connect  # noqa: PLC0415

        if self._connected is None:
            name = self._harness.settings(TemporalSettings).queue
            self._connected = Queue(await connect(self._harness), name)
        try:
            yield self._connected
        except TemporalError as error:
            raise HarmlessError(
                f"Temporal answered: {error}\nCheck the server and the [temporal] settings."
            ) from None
