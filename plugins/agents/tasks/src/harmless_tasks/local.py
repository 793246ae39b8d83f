"""The runner `local`: records on disk, and processes on this machine."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from harmless_hookspecs import HarmlessError, Harness
from harmless_plumbing import private, start_detached

from .record import Task
from .store import Store

_SECONDS_TO_STOP = 10


class LocalRunner:
    name = "local"
    remote = False

    def __init__(self, harness: Harness) -> None:
        self._harness = harness
        self._store = Store(harness)

    async def submit(self, task: Task, *, start: bool) -> Task:
        self._store.save(task)
        if start:
            self._detach(task)
        return task

    async def tasks(self) -> Sequence[Task]:
        return self._store.all()

    async def get(self, task_id: str) -> Task:
        return self._store.find(task_id)

    async def logs(self, task_id: str) -> str:
        log = self._store.path(self._store.find(task_id).id, "log")
        return log.read_text("utf-8", "replace") if log.exists() else ""

    async def cancel(self, task_id: str) -> Task:
        def stop(task: Task) -> Task:
            if task.status == "running":
                # A file and not a signal: a worker has other tasks, and a pid can be reused.
                self._store.path(task.id, "cancel").touch(0o600)
                return task
            if task.status in ("done", "error"):
                raise HarmlessError(f"Task {task.id} has already ended, as {task.status}.")
            return task.changed(status="cancelled", error=None)

        task = self._store.update(self._store.find(task_id).id, stop)
        with suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_TO_STOP):
                while not task.ended:
                    await asyncio.sleep(0.05)
                    task = self._store.get(task.id)
        return task

    async def retry(self, task_id: str, *, start: bool) -> Task:
        def again(task: Task) -> Task:
            if task.status in ("running", "done"):
                raise HarmlessError(f"Task {task.id} is {task.status}. Start a new one instead.")
            cleared = dict.fromkeys(("result", "error", "exit_code", "delivery_error"))
            return task.changed(status="queued", unapproved=(), **cleared)

        task = self._store.update(self._store.find(task_id).id, again)
        if start:
            self._detach(task)
        return task

    def _detach(self, task: Task) -> None:
        words, safe = ("task", "run", task.id), task.restrictions.safe
        with open(self._store.path(task.id, "log"), "ab", opener=private) as log:
            start_detached(
                self._harness, *words, cwd=self._store.folder, safe=safe, output=log, errors=log
            )
