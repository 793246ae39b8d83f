"""Working through the local queue. An attempt claims a task, runs it, records and delivers it."""

import asyncio
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Literal

from harmless_hookspecs import HarmlessError, Harness, Session, TurnResult
from harmless_plumbing import Progress, private

from .delivery import deliver_result
from .local import Store
from .queueing import refuse_nesting
from .record import Status, Task
from .running import finished, run_task
from .settings import TaskSettings

_SECONDS_BETWEEN_LOOKS = 0.2
_MOST_ATTEMPTS = 3


async def work(
    harness: Harness,
    *,
    forever: bool = True,
    interval: float = 1,
    on_end: Callable[[Task], None] | None = None,
) -> None:
    """Run the queued tasks of every project, oldest first. Cancelling queues again what is running.

    With `forever`, it looks for more every `interval` seconds, and takes up tasks that died.
    """
    store, most = Store(harness), harness.settings(TaskSettings).workers
    running: dict[str, asyncio.Task[None]] = {}
    unusable: set[str] = set()

    async def take(task_id: str) -> None:
        try:
            task = await attempt(harness, store, task_id, if_stopped="queued", revive=forever)
        except (HarmlessError, OSError) as error:
            unusable.add(task_id)
            harness.warn(f"Task {task_id} could not be run: {error}")
        else:
            if task and on_end:
                on_end(task)

    try:
        while True:
            for task in reversed(store.all()):
                waiting = task.status == "queued" or (forever and task.status == "died")
                if waiting and len(running) < most and task.id not in (*running, *unusable):
                    running[task.id] = asyncio.create_task(take(task.id))
            if running:
                await asyncio.wait(
                    running.values(), timeout=interval, return_when="FIRST_COMPLETED"
                )
            elif forever:
                await asyncio.sleep(interval)
            else:
                return
            for task_id in [name for name, job in running.items() if job.done()]:
                running.pop(task_id).result()
    finally:
        for job in running.values():
            job.cancel()
        await asyncio.gather(*running.values(), return_exceptions=True)


async def serve(harness: Harness, stop: asyncio.Event, say: Callable[[str], None]) -> None:
    """The worker as a service of the daemon. Results stay out of its log."""

    def note(task: Task) -> None:
        problems = filter(None, (task.error, task.delivery_error))
        say(" ".join([f"Task {task.id} is {task.status}.", *problems]))

    refuse_nesting(None)
    await until_stopped(work(harness, on_end=note), stop)


async def until_stopped(endless: Coroutine[object, object, None], stop: asyncio.Event) -> None:
    """Run it until it fails, or else cancel it once `stop` is set and wait for its clean-up."""
    running, stopping = asyncio.create_task(endless), asyncio.create_task(stop.wait())
    try:
        await asyncio.wait([running, stopping], return_when="FIRST_COMPLETED")
    finally:
        stopping.cancel()
        running.cancel()
        await asyncio.wait([running])
    if not running.cancelled():
        running.result()


async def attempt(
    harness: Harness,
    store: Store,
    task_id: str,
    *,
    if_stopped: Literal["queued", "died"],
    revive: bool = False,
) -> Task | None:
    """Return the ended task, or None if it was not there to be taken.

    With `revive`, one that died is taken too, unless it seems to be what kills its workers.
    """
    wanted: list[Status] = ["queued", "died"] if revive else ["queued"]
    with store.claim(task_id, wanted) as task:
        if task is None:
            return None
        if task.error and task.attempts > _MOST_ATTEMPTS:
            made = task.attempts - 1
            error = f"{task.error} That was attempt {made}."
            return await conclude(
                harness, store, task.changed(status="error", error=error, attempts=made)
            )
        task = task.changed(error=None)
        path = store.path(task_id, "log")
        with open(path, "a", encoding="utf-8", errors="replace", opener=private) as log:
            progress = Progress(log)
            progress.say(f"Attempt {task.attempts} began at {task.updated_at} on {task.worker}.")
            running = asyncio.create_task(_run(harness, store, task, progress))
            try:
                while not running.done() and not store.path(task_id, "cancel").exists():
                    await asyncio.wait([running], timeout=_SECONDS_BETWEEN_LOOKS)
            finally:
                running.cancel()
                await asyncio.wait([running])
                task = _ending(store, task_id, running, if_stopped)
                if said := "\n".join(filter(None, (task.result, task.error))):
                    progress.say(said)
                progress.say(f"The task is {task.status}.")
                task = await conclude(harness, store, task)
        return task


async def conclude(harness: Harness, store: Store, task: Task) -> Task:
    """Deliver, and only then show the task as ended: a kill in between loses no delivery."""
    if not task.deliver or task.status not in ("done", "error"):
        return store.save(task)
    store.save(task.changed(status="running"))
    ended = task.changed(delivery_error="Its process was stopped while it was delivering.")
    sending = asyncio.create_task(_deliver(harness, task))
    try:
        ended = await asyncio.shield(sending)
    except asyncio.CancelledError:
        # Nothing would send it later, so only a second cancellation cuts a delivery short.
        ended = await sending
        raise
    finally:
        store.save(ended)
    return ended


async def _deliver(harness: Harness, task: Task) -> Task:
    """With the plugins of the task's own project, if that can still be opened."""
    try:
        folder = task.directory and harness.locate(task.directory, task.project_key)
        own = await harness.reopen(Path(folder) if folder else None)
    except HarmlessError:
        return await deliver_result(harness, task)
    try:
        await own.connections()  # Learns which variables a program must not inherit.
        return await deliver_result(own, task)
    except HarmlessError as error:
        return task.changed(delivery_error=str(error))
    finally:
        await own.close()


async def _run(harness: Harness, store: Store, task: Task, progress: Progress) -> Task:
    def opened(session: Session) -> None:
        nonlocal task
        task = store.save(task.changed(session_id=session.id))
        session.subscribe(progress)

    try:
        folder = task.directory and harness.locate(task.directory, task.project_key)
        return await run_task(harness, task.changed(directory=folder), opened)
    except Exception as error:  # One task's crash must not end a worker that has others.
        crash = TurnResult("failed", error=harness.hooks.explain(error), exit_code=1)
        return finished(harness, task, crash)


def _ending(store: Store, task_id: str, running: asyncio.Task[Task], if_stopped: str) -> Task:
    # A signal aborts a turn, or cancels it. Neither is the task's own failure.
    if not running.cancelled() and running.result().exit_code != 130:
        return running.result()
    task = store.get(task_id)
    if store.path(task_id, "cancel").exists():
        return task.changed(status="cancelled")
    error = "Its process was told to stop." if if_stopped == "died" else None
    return task.changed(status=if_stopped, error=error)
