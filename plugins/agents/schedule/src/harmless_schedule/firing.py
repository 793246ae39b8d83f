"""Starting a task for each job that is due, once or for ever, and following it to its end."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

from harmless_hookspecs import HarmlessError, Harness, Value, printable, replace
from harmless_plumbing import reopened
from harmless_tasks import (
    Task,
    deliver,
    find_runner,
    new_task_id,
    queue_task,
    restrictions_of,
    until_stopped,
)

from .spec import find_zone, parse_spec
from .store import Job, Store, list_jobs

_SECONDS_TO_BEGIN = 120


class Firing(Value, frozen=True):
    """What came of a job's being due: a task, an error, or with neither a skipped run."""

    job: str
    task: Task | None = None
    error: str | None = None

    @property
    def failed(self) -> bool:
        task = self.task
        return bool(self.error or (task and (task.error or task.delivery_error)))


Report = Callable[[Firing], None]


async def fire_due(harness: Harness) -> list[Firing]:
    """Returns once the tasks are started. Any number of processes may call it at once."""
    store, now = Store(harness), datetime.now(UTC)
    due = [job.id for job in list_jobs(harness) if job.starting or _is_due(job, now)]
    if due:
        # Raises if this process can start no task at all, before that uses up any job's turn.
        await restrictions_of(harness, remote=True)
    firings = []
    for job_id in due:
        with store.firing(job_id) as alone:
            if alone and (firing := await _take(harness, store, job_id)):
                firings.append(firing)
                _record(store, firing)
    return firings


def _is_due(job: Job, now: datetime) -> bool:
    return job.next_at is not None and job.next_at <= now


async def _take(harness: Harness, store: Store, job_id: str) -> Firing | None:
    job = store.get(job_id)
    if job and job.starting and (task := await _left_behind(harness, job.runner, job.starting)):
        return Firing(job_id, task)
    job = _claim(store, job_id)
    return await _fire(harness, job) if job else None


async def _left_behind(harness: Harness, runner_name: str, task_id: str) -> Task | None:
    """The task of a scheduler that was killed as it fired, if it got as far as making one."""
    task = None
    with suppress(HarmlessError):
        runner = await find_runner(harness, runner_name)
        task = await runner.get(task_id)
        if task.status == "queued" and not runner.remote:
            # Its process may not have been started. If it was, only one of the two takes it.
            task = await runner.retry(task_id, start=True)
    return task


def _claim(store: Store, job_id: str) -> Job | None:
    """Move a job to its next time and name its task in one write, so that a kill loses neither."""
    with store.locked():
        job, now = store.get(job_id), datetime.now(UTC)
        if job is None or not _is_due(job, now):
            return job if job and job.starting else None
        timing = parse_spec(job.spec)
        then = timing.next(now, find_zone(job.timezone), job.next_at) if timing.repeats else None
        starting = job.starting or new_task_id()
        return store.save(replace(job, next_at=then, last_at=now, starting=starting))


async def _fire(harness: Harness, job: Job) -> Firing:
    try:
        async with reopened(harness, job.directory, job.restrictions) as own:
            return Firing(job.id, await _start(own, job))
    except (HarmlessError, OSError) as error:
        problem = harness.scrub(str(error))
    if job.deliver:
        with suppress(HarmlessError):  # The channel may be the very thing that failed.
            await deliver(harness, job.deliver, f"The job {job.id} could not start. {problem}")
    return Firing(job.id, error=problem)


async def _start(harness: Harness, job: Job) -> Task | None:
    """Runs never pile up: one that is running stands, and one that waits for a worker gives way."""
    runner = await find_runner(harness, job.runner)
    with suppress(HarmlessError):  # Its record may have been deleted.
        previous = await runner.get(job.last_task) if job.last_task else None
        if previous and previous.status == "running" and job.next_at:
            return None
        if previous and previous.status in ("queued", "died"):
            await runner.cancel(previous.id)
    return await queue_task(
        harness,
        job.prompt,
        restrictions=job.restrictions,
        deliver=job.deliver,
        runner=job.runner,
        start=True,
        task_id=job.starting,
    )


def _record(store: Store, firing: Firing) -> None:
    """A job with no time to come retires, unless that would lose a prompt which never ran."""
    with store.locked():
        if (job := store.get(firing.job)) is None:
            return
        if firing.task and job.next_at is None:
            store.remove(job.id)
        else:
            last_task = firing.task.id if firing.task else job.last_task
            store.save(replace(job, last_task=last_task, last_error=firing.error, starting=None))


def describe_firing(firing: Firing) -> str:
    if (task := firing.task) is None:
        outcome = firing.error or "Its last run has not ended."
        return printable(f"{firing.job}: not started. {outcome}")
    refused = task.unapproved and f"Nobody could approve: {', '.join(task.unapproved)}."
    details = (task.result, task.error, refused, task.delivery_error, firing.error)
    heading = f"{firing.job}: task {task.id} is {task.status}."
    return printable("\n".join([heading, *(text for text in details if text)]))


async def run_due(harness: Harness, *, on_end: Report | None = None) -> list[Firing]:
    """Fire what is due, and wait for it to end."""
    firings = await _fire_whole(harness)
    return list(await asyncio.gather(*(_follow(harness, each, on_end) for each in firings)))


async def run_scheduler(
    harness: Harness,
    *,
    interval: float = 2,
    on_end: Report | None = None,
    on_warning: Callable[[str], None] | None = None,
) -> None:
    """Fire jobs as they fall due, until cancelled. The tasks that it has started then go on."""
    following: set[asyncio.Task[Firing]] = set()
    told = 0
    try:
        while True:
            try:
                for firing in await _fire_whole(harness):
                    following.add(follower := asyncio.create_task(_follow(harness, firing, on_end)))
                    follower.add_done_callback(following.discard)
            except (HarmlessError, OSError) as error:
                harness.warn(f"The scheduler cannot fire jobs, and keeps trying. {error}")
            while on_warning and told < len(harness.warnings):
                on_warning(harness.warnings[told])
                told += 1
            await asyncio.sleep(interval)
    finally:
        for follower in following:
            follower.cancel()
        await asyncio.gather(*following, return_exceptions=True)


async def serve(harness: Harness, stop: asyncio.Event, say: Callable[[str], None]) -> None:
    """The scheduler as a service of the daemon. Results stay out of its log."""

    def note(firing: Firing) -> None:
        say(describe_firing(replace(firing, task=firing.task and firing.task.changed(result=None))))

    await until_stopped(run_scheduler(harness, on_end=note), stop)


async def _fire_whole(harness: Harness) -> list[Firing]:
    """A cancellation waits, so that no job is left claimed and not started."""
    firing = asyncio.create_task(fire_due(harness))
    try:
        return await asyncio.shield(firing)
    except asyncio.CancelledError:
        with suppress(HarmlessError, OSError):
            await firing
        raise


async def _follow(harness: Harness, firing: Firing, on_end: Report | None) -> Firing:
    if task := firing.task:
        deadline = time.monotonic() + _SECONDS_TO_BEGIN
        try:
            runner = await find_runner(harness, task.runner)
            while task.status == "running" or (not task.ended and time.monotonic() < deadline):
                await asyncio.sleep(0.25)
                task = await runner.get(task.id)
            problem = None if task.ended else f"Task {task.id} has not begun. It stays queued."
        except HarmlessError as error:
            problem = str(error)
        firing = replace(firing, task=task, error=problem)
    if on_end:
        on_end(firing)
    return firing
