"""The runner `local`: records on disk, and processes on this machine."""

import asyncio
import os
import re
import socket
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from harmless_hookspecs import ConfigError, HarmlessError, Harness
from harmless_plumbing import JsonFile, Lock, file_stamp, is_locked, private, start_detached

from .record import FORMAT_VERSION, Status, Task

_ID = re.compile("[a-z0-9]+(-[a-z0-9]+)*")
_SECONDS_TO_STOP = 10


class Store:
    """The records in `tasks/`. A task's own lock is held while its process works on it."""

    def __init__(self, harness: Harness) -> None:
        self.folder = harness.data_dir / "tasks"
        self._warn = harness.warn
        self._at_rest: dict[str, tuple[object, Task]] = {}

    def path(self, task_id: str, suffix: str = "json") -> Path:
        return self.folder / f"{task_id}.{suffix}"

    def find(self, start: str) -> Task:
        """By its id, or the start of one."""
        wanted = start.strip().lower()
        found = [name for name in self._ids() if wanted and name.startswith(wanted)]
        if len(found) != 1 and wanted not in found:
            problem = "Several tasks start with" if found else "There is no task"
            raise ConfigError(f"{problem} {start!r:.80}. `harmless task list` shows the ids.")
        return self.get(min(found))

    def get(self, task_id: str) -> Task:
        task = self._read(task_id)
        return self.update(task_id, lambda same: same) if task.status == "running" else task

    def all(self) -> list[Task]:
        """Newest first. A damaged record is reported and left alone."""
        tasks = []
        for task_id in self._ids():
            try:
                tasks.append(self._current(task_id))
            except HarmlessError as error:
                self._warn(str(error))
        return sorted(tasks, key=lambda task: task.created_at, reverse=True)

    def save(self, task: Task) -> Task:
        """For a new task, or one that the caller has claimed."""
        return self._file(task.id).write(task)

    def update(self, task_id: str, change: Callable[[Task], Task]) -> Task:
        with self._alone():
            task = stored = self._read(task_id)
            if task.status == "running" and not is_locked(self.path(task_id, "lock")):
                error = f"Its process ({task.worker}) ended before the task did."
                task = task.changed(status="died", error=error)
            task = change(task)
            return task if task is stored else self.save(task)

    @contextmanager
    def claim(self, task_id: str, statuses: Collection[Status]) -> Iterator[Task | None]:
        """Take a task with one of these statuses, or get None. The claim ends with the block."""
        lock, taken = Lock(self.path(task_id, "lock")), None
        try:
            with self._alone():
                task = self._read(task_id)
                if task.status in statuses and lock.take():
                    self.path(task_id, "cancel").unlink(missing_ok=True)
                    worker, attempts = f"{socket.gethostname()}:{os.getpid()}", task.attempts + 1
                    taken = self.save(
                        task.changed(status="running", worker=worker, attempts=attempts)
                    )
            yield taken
        finally:
            with self._alone():
                lock.release()

    def _current(self, task_id: str) -> Task:
        """A worker looks every second, so it reads again only what can have changed."""
        stamp = file_stamp(self.path(task_id))
        known = self._at_rest.get(task_id)
        if known and known[0] == stamp:
            return known[1]
        if (task := self.get(task_id)).ended:
            self._at_rest[task_id] = stamp, task
        return task

    def _ids(self) -> list[str]:
        return [path.stem for path in self.folder.glob("*.json") if _ID.fullmatch(path.stem)]

    def _read(self, task_id: str) -> Task:
        file = self._file(task_id)
        if (task := file.read()) is None or task.id != task_id:
            raise file.damaged("its id is not its file's name" if task else "it is gone")
        return task

    def _file(self, task_id: str) -> JsonFile[Task]:
        return JsonFile(self.path(task_id), Task, version=FORMAT_VERSION, error=HarmlessError)

    def _alone(self) -> Lock:
        """Held briefly and never across an await, so that a look is not taken for a claim."""
        return Lock(self.path("_queue", "lock"))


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
