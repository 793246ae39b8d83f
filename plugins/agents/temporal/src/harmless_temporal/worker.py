"""Taking tasks from the queue."""

import asyncio
import os
import socket
from collections.abc import Callable
from datetime import timedelta
from fnmatch import fnmatchcase

from temporalio import activity
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.exceptions import ApplicationError
from temporalio.service import RPCError
from temporalio.worker import Worker

from harmless_hookspecs import ConfigError, HarmlessError, Harness, Restrictions, printable
from harmless_tasks import check_target, deliver_result, restrictions_of

from .attempt import attempt
from .payloads import DELIVER, RUN, VERSION, Order, Report, task_of
from .queue import connect
from .settings import TemporalSettings
from .workflow import TaskWorkflow

# A cancellation arrives in the answer to a heartbeat, so this is how long it may take.
_HEARTBEAT = timedelta(seconds=1)


class Activities:
    def __init__(self, harness: Harness, own: Restrictions, say: Callable[[str], None]) -> None:
        self._harness, self._own, self._say = harness, own, say
        self.name = f"{socket.gethostname()}:{os.getpid()}"

    @activity.defn(name=RUN)
    async def run(self, order: Order) -> Report:
        report = Report(self.name, activity.info().attempt)
        self._tell(order, f"started, attempt {report.attempts}")
        beating = asyncio.create_task(_beat(report))
        try:
            if order.version != VERSION:
                raise ConfigError("This task is from another version of Harmless. Upgrade both.")
            await attempt(self._harness, self._own, order, report)
        except ConfigError as error:
            report.error, report.exit_code = self._harness.scrub(str(error)), error.exit_code
        except asyncio.CancelledError:
            self._tell(order, "stopped")
            raise
        except Exception as error:
            # Left to itself, the SDK would send the error and its causes unmasked.
            text = self._harness.hooks.explain(error)
            self._tell(order, f"failed: {text}")
            raise ApplicationError(text) from None
        finally:
            beating.cancel()
        self._tell(order, f"failed: {report.error}" if report.error else "done")
        return report

    @activity.defn(name=DELIVER)
    async def deliver(self, order: Order, report: Report) -> str | None:
        """Return why it was not delivered, if it was not."""
        patterns = self._harness.settings(TemporalSettings).deliver_to
        refusal = f"The worker's temporal.deliver_to does not allow {order.deliver}."
        if not patterns:
            return refusal
        try:
            # In its lasting form, so that no `..` or link leads out of a pattern.
            target = await check_target(self._harness, order.deliver or "")
        except HarmlessError as error:
            return self._harness.scrub(str(error))
        if not any(fnmatchcase(target, pattern) for pattern in patterns):
            return refusal
        task = task_of(order, report, "error" if report.error else "done").changed(deliver=target)
        return (await deliver_result(self._harness, task)).delivery_error

    def _tell(self, order: Order, news: str) -> None:
        self._say(printable(self._harness.scrub(f"{order.id} {news}")))


async def serve(harness: Harness, say: Callable[[str], None]) -> None:
    """Run until cancelled. The tasks in hand then go back to the queue."""
    settings = harness.settings(TemporalSettings)
    client = await connect(harness)
    if settings.api_key_env:
        del os.environ[settings.api_key_env]  # No task's commands may inherit it.
    activities = Activities(harness, await restrictions_of(harness), say)
    worker = Worker(
        client,
        task_queue=settings.queue,
        workflows=[TaskWorkflow],
        activities=[activities.run, activities.deliver],
        identity=activities.name,
        max_concurrent_activities=settings.concurrency,
        max_heartbeat_throttle_interval=_HEARTBEAT,
        # Nothing is tied to a worker that may die, and the history is quick to replay.
        max_cached_workflows=0,
    )
    try:
        # The SDK checks this too, but only after the worker has said that it is ready.
        asked = DescribeNamespaceRequest(namespace=settings.namespace)
        await client.workflow_service.describe_namespace(asked)
        async with worker:
            say(f"Waiting for tasks on the queue {settings.queue!r} at {settings.address}.")
            await asyncio.Future()
    except (RuntimeError, RPCError) as error:
        raise HarmlessError(
            f"Temporal refused this worker. Check temporal.namespace and its key.\n{error}"
        ) from None


async def _beat(report: Report) -> None:
    while True:
        activity.heartbeat(report)
        await asyncio.sleep(_HEARTBEAT.total_seconds() / 2)
