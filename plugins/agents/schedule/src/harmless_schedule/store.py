"""The jobs in `schedules/`, one file each."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Annotated, Any

import msgspec

from harmless_hookspecs import ConfigError, HarmlessError, Harness, Restrictions, Value
from harmless_plumbing import JsonFile, Lock

from .spec import parse_spec
from .timing import find_zone

FORMAT_VERSION = 1

Moment = Annotated[datetime, msgspec.Meta(tz=True)]


class Job(Value, frozen=True, kw_only=True):
    id: str
    spec: str
    timezone: str
    prompt: str
    directory: str | None
    """The project. None is a chat."""
    runner: str
    deliver: str | None = None
    next_at: Moment | None
    """None once its last time has been taken."""
    last_at: Moment | None = None
    last_task: str | None = None
    last_error: str | None = None
    """Why no task was started the last time that it was due."""
    starting: str | None = None
    """The id that a claimed run's task will have, until that task is known to be started."""
    restrictions: Restrictions
    version: int = FORMAT_VERSION


def checked_id(name: str) -> str:
    if not re.fullmatch("[A-Za-z0-9][A-Za-z0-9_.-]{0,79}", name):
        raise ConfigError(
            f"{name!r:.90} cannot be a job's id. Use up to 80 letters, digits, dots, "
            "dashes and underscores, such as morning-brief."
        )
    return name.lower()


class Store:
    def __init__(self, harness: Harness) -> None:
        self._folder = harness.data_dir / "schedules"

    def locked(self) -> Lock:
        """Hold it from reading a job to changing it, and never across an await."""
        return Lock(self._folder / ".lock")

    @contextmanager
    def firing(self, job_id: str) -> Iterator[bool]:
        """Whether this block alone may start the job's task. A process that dies lets go."""
        lock = Lock(self._folder / f".{job_id}.firing")
        try:
            yield lock.take()
        finally:
            lock.release()

    def ids(self) -> list[str]:
        return sorted(path.stem for path in self._folder.glob("[!.]*.json"))

    def get(self, job_id: str) -> Job | None:
        file = self._file(job_id)
        if (fields := file.read()) is None:
            return None
        try:
            job = msgspec.convert(fields | {"id": job_id}, Job)
            parse_spec(job.spec)
            find_zone(job.timezone)
        except (ValueError, ConfigError) as error:
            raise file.damaged(error) from None
        return job

    def save(self, job: Job) -> Job:
        self._file(job.id).write(job)
        return job

    def remove(self, job_id: str) -> bool:
        try:
            self._file(job_id).path.unlink()
        except FileNotFoundError:
            return False
        return True

    def _file(self, job_id: str) -> JsonFile[Any]:
        path = self._folder / f"{job_id}.json"
        return JsonFile(path, dict, version=FORMAT_VERSION, error=HarmlessError)
