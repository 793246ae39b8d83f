"""Adding, listing and removing the jobs in `schedules/`, one file each."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar

import msgspec

from harmless_hookspecs import (
    ConfigError,
    HarmlessError,
    Harness,
    Restrictions,
    Session,
    Value,
    one_line,
    printable,
    replace,
)
from harmless_plumbing import JsonFile, Lock
from harmless_tasks import QUIET, check_target, find_runner, restrictions_of

from .reminders import LONGEST_PROMPT
from .spec import find_zone, parse_spec

FORMAT_VERSION = 1

Moment = Annotated[datetime, msgspec.Meta(tz=True)]
_NEVER = datetime.max.replace(tzinfo=UTC)


class Job(Value, frozen=True, kw_only=True):
    shown_as: ClassVar = {"directory": "project"}
    id: str
    spec: str
    timezone: str
    prompt: str
    directory: str | None
    """The project. None is a chat."""
    project_key: str | None = None
    """By which the job follows a project that moves."""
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
        self._harness, self._folder = harness, harness.data_dir / "schedules"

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
        if job.directory is None:
            return job
        return replace(job, directory=self._harness.locate(job.directory, job.project_key))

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


async def add_job(
    harness: Harness,
    spec: str,
    prompt: str,
    *,
    job_id: str | None = None,
    deliver: str | None = None,
    timezone: str | None = None,
    session: Session | None = None,
    restrictions: Restrictions | None = None,
    runner: str | None = None,
    quiet: bool = False,
) -> Job:
    """Add a job in the harness's project, or replace the one with `job_id`.

    Each run is bound by `restrictions`, or else as the session or the command line is now.
    A `quiet` one may end with nothing to say.
    """
    timing, zone = parse_spec(spec), find_zone(timezone)
    job_id = os.urandom(3).hex() if job_id is None else checked_id(job_id)
    if not prompt.strip() or len(prompt) > LONGEST_PROMPT:
        raise ConfigError(f"Give a prompt of 1 to {LONGEST_PROMPT:,} characters.")
    now = datetime.now(UTC)
    if (first := timing.next(now, zone)) is None:
        raise ConfigError(
            f"{spec!r} has no time to come. It is now {now.astimezone(zone):%Y-%m-%d %H:%M} "
            f"in {zone.key}. Give a later one."
        )
    chosen = await find_runner(harness, runner)
    if quiet and chosen.remote:
        raise ConfigError(f"The runner {chosen.name} has no quiet jobs. Pass --runner local.")
    target = None if deliver is None else await check_target(harness, deliver)
    restrictions = restrictions or await restrictions_of(harness, session, remote=chosen.remote)
    if quiet:
        restrictions = replace(restrictions, state=restrictions.state | {QUIET.name: True})
    job = Job(
        id=job_id,
        spec=" ".join(spec.split()),
        timezone=zone.key,
        prompt=harness.scrub(prompt),
        directory=str(harness.project) if harness.has_project else None,
        project_key=harness.project_key if harness.has_project else None,
        runner=chosen.name,
        deliver=target,
        next_at=first,
        restrictions=restrictions,
    )
    store = Store(harness)
    with store.locked():
        with suppress(HarmlessError):  # A damaged one is simply replaced.
            if old := store.get(job_id):
                job = replace(job, last_at=old.last_at, last_task=old.last_task)
                # A program that adds its job at each start must not put it off for ever.
                if timing.repeats and (old.spec, old.timezone) == (job.spec, job.timezone):
                    job = replace(job, next_at=old.next_at or first, starting=old.starting)
        return store.save(job)


def list_jobs(harness: Harness) -> list[Job]:
    """Those of every project, the next due first. A damaged one is reported and left alone."""
    store, jobs = Store(harness), []
    for job_id in store.ids():
        try:
            if job := store.get(job_id):
                jobs.append(job)
        except HarmlessError as error:
            harness.warn(str(error))
    return sorted(jobs, key=lambda job: job.next_at or _NEVER)


def remove_job(harness: Harness, job_id: str) -> bool:
    """False if there was none. A run that has begun goes on."""
    store = Store(harness)
    with store.locked():
        return store.remove(checked_id(job_id))


def describe_job(job: Job) -> str:
    place = job.directory or "a chat"
    lines = [
        f"{job.id}  {job.spec}  "
        + (f"next {_local_time(job, job.next_at)}" if job.next_at else ""),
        one_line(job.prompt, 90),
        f"in {place}" + (f", delivered to {job.deliver}" if job.deliver else ""),
    ]
    if job.last_at:
        outcome = "starting" if job.starting else job.last_error or f"task {job.last_task}"
        lines.append(f"last due {_local_time(job, job.last_at)}: {outcome}")
    return printable("\n  ".join(line.rstrip() for line in lines))


def _local_time(job: Job, moment: datetime) -> str:
    return f"{moment.astimezone(find_zone(job.timezone)):%a %Y-%m-%d %H:%M} {job.timezone}"
