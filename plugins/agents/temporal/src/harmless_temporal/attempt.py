"""One attempt at a task: check it out, run the prompt, and take the patch."""

import asyncio
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from harmless_core import write_private
from harmless_hookspecs import HarmlessError, Harness, Restrictions, Session
from harmless_plumbing import Progress
from harmless_tasks import run_task

from .checkout import Checkout
from .payloads import Order, Report, narrowed, task_of
from .settings import TemporalSettings
from .sources import check_allowed, check_commit, check_url

# Temporal refuses a payload of 2 MB, and these share one.
_LARGEST_PATCH = 1_200_000
_LONGEST_REPLY = 50_000
_LONGEST_LOG = 8000


class _Tail(io.StringIO):
    def __init__(self, harness: Harness, report: Report) -> None:
        super().__init__()
        self._harness, self._report = harness, report

    def write(self, text: str) -> int:
        self._report.log = self._harness.scrub(self._report.log + text)[-_LONGEST_LOG:]
        return len(text)


async def attempt(harness: Harness, own: Restrictions, order: Order, report: Report) -> None:
    """Fill in the report. What another attempt might mend is raised instead."""
    settings = harness.settings(TemporalSettings)
    check_url(order.repository)
    check_commit(order.commit)
    check_allowed(order.repository, settings.repositories)
    progress = Progress(_Tail(harness, report))
    progress.say(f"Attempt {report.attempts} began on {report.worker}.")

    def opened(session: Session) -> None:
        report.session_id = session.id
        session.subscribe(progress)

    with _folders(harness) as (folder, private):
        checkout = Checkout(harness, folder, private)
        task = task_of(order, report, "running").changed(
            directory=str(folder), restrictions=narrowed(own, order.limits)
        )
        try:
            async with asyncio.timeout(settings.task_timeout) as deadline:
                await checkout.fetch(order.repository, order.commit)
                task = await run_task(harness, task, opened)
        except TimeoutError:
            if not deadline.expired():
                raise
            error = f"It ran past the worker's temporal.task_timeout, {settings.task_timeout}."
            task = task.changed(error=error, exit_code=3)
        report.result = _shortened(task.result, _LONGEST_REPLY)
        report.error = _shortened(task.error, _LONGEST_LOG)
        report.exit_code, report.unapproved = task.exit_code, list(task.unapproved)
        try:
            if report.session_id:
                report.patch = _fitting(harness, report.session_id, await checkout.patch()) or None
        except HarmlessError as error:
            report.error = "\n".join(filter(None, (report.error, str(error))))
            report.exit_code = 1


@contextmanager
def _folders(harness: Harness) -> Iterator[tuple[Path, Path]]:
    """The second is in the data folder, where guards and the sandbox let no task write."""
    (records := harness.data_dir / "temporal").mkdir(mode=0o700, parents=True, exist_ok=True)
    with (
        TemporaryDirectory(prefix="harmless-task-", ignore_cleanup_errors=True) as folder,
        TemporaryDirectory(prefix="git-", dir=records) as private,
    ):
        yield Path(folder).resolve(), Path(private).resolve()


def _shortened(text: str | None, limit: int) -> str | None:
    if text and len(text) > limit:
        return f"{text[:limit]}\n[Cut here. The session on the worker has the rest.]"
    return text


def _fitting(harness: Harness, session_id: str, patch: str) -> str:
    if len(json.dumps(patch)) > _LARGEST_PATCH:
        write_private(path := harness.data_dir / "temporal" / f"{session_id}.patch", patch.encode())
        raise HarmlessError(f"The patch is too large for Temporal. It is on the worker, in {path}.")
    return patch
