"""Tasks as Temporal holds them. Nothing is stored on this machine."""

import asyncio
import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from temporalio.api.enums.v1 import PendingActivityState
from temporalio.client import Client, WorkflowExecutionDescription, WorkflowExecutionStatus
from temporalio.common import WorkflowIDReusePolicy
from temporalio.service import RPCError, RPCStatusCode, TLSConfig

from harmless_hookspecs import ConfigError, HarmlessError, Harness, replace
from harmless_plumbing import secret_variable
from harmless_tasks import Status, Task

from .payloads import DELIVER, VERSION, WORKFLOW, Order, Report, task_of
from .settings import TemporalSettings

_MOST_LISTED = 1000
_STATUSES: dict[WorkflowExecutionStatus | None, Status] = {
    WorkflowExecutionStatus.RUNNING: "queued",
    WorkflowExecutionStatus.COMPLETED: "done",
    WorkflowExecutionStatus.CANCELED: "cancelled",
    WorkflowExecutionStatus.TERMINATED: "cancelled",
}
_SECONDS = 20


class Entry(NamedTuple):
    task: Task
    order: Order
    log: str


class Queue:
    def __init__(self, client: Client, name: str) -> None:
        self._client, self._name = client, name
        self._turns = asyncio.Semaphore(16)

    async def add(self, order: Order) -> Task:
        await self._client.start_workflow(
            WORKFLOW,
            order,
            id=order.id,
            task_queue=self._name,
            id_reuse_policy=WorkflowIDReusePolicy.ALLOW_DUPLICATE_FAILED_ONLY,
        )
        return task_of(order, Report(), "queued")

    async def stop(self, task_id: str) -> Entry:
        """Unlike a request to cancel, this needs no worker. One learns of it by its heartbeat."""
        with suppress(RPCError):  # It may have just ended, which the entry then shows.
            await self._client.get_workflow_handle(task_id).terminate(reason="Cancelled")
        return await self.find(task_id)

    async def newest(self) -> list[Entry]:
        found = await asyncio.gather(*map(self._entry, await self._ids()))
        return sorted(filter(None, found), key=lambda entry: entry.task.created_at, reverse=True)

    async def find(self, start: str) -> Entry:
        if re.fullmatch(r"[\w-]{1,100}", start := start.strip().lower()):
            if entry := await self._entry(start):
                return entry
            ids = await self._ids(f" AND WorkflowId STARTS_WITH '{start}'")
            if len(ids) > 1:
                raise ConfigError(f"Several tasks begin with {start}. Give more of the id.")
            if ids and (entry := await self._entry(ids.pop())):
                return entry
        raise ConfigError(f"Temporal has no task {start!r:.100}. See `harmless task list`.")

    async def _ids(self, condition: str = "") -> set[str]:
        query = f"WorkflowType = '{WORKFLOW}' AND TaskQueue = '{self._name}'{condition}"
        return {run.id async for run in self._client.list_workflows(query, limit=_MOST_LISTED)}

    async def _entry(self, task_id: str) -> Entry | None:
        async with self._turns:
            try:
                run = await self._client.get_workflow_handle(task_id).describe()
            except RPCError as error:
                if error.status == RPCStatusCode.NOT_FOUND:
                    return None
                raise
            if run.workflow_type != WORKFLOW:
                return None
            handle = self._client.get_workflow_handle(task_id, run_id=run.run_id)
            events = (await handle.fetch_history()).events
        decode = self._client.data_converter.payload_converter.from_payload
        given = events[0].workflow_execution_started_event_attributes.input.payloads[0]
        if decode(given).get("version") != VERSION:
            raise HarmlessError(f"Task {task_id} is from another version of Harmless. Upgrade.")
        order: Order = decode(given, Order)
        status = _STATUSES.get(run.status, "error")
        failure = events[-1].workflow_execution_failed_event_attributes.failure
        payloads = {
            "done": events[-1].workflow_execution_completed_event_attributes.result.payloads,
            "error": failure.application_failure_info.details.payloads,
        }.get(status)
        for pending in run.raw_description.pending_activities:
            payloads = payloads or pending.heartbeat_details.payloads
        report: Report = decode(payloads[0], Report) if payloads else Report()
        if status == "queued" and _has_begun(run):
            status = "running"
        if status == "error":
            report.error = report.error or failure.message or "Temporal ended it."
        times = {"created_at": run.start_time, "updated_at": run.close_time or run.start_time}
        task = replace(task_of(order, report, status), **{k: _iso(v) for k, v in times.items()})
        return Entry(task, order, report.log)


def _has_begun(run: WorkflowExecutionDescription) -> bool:
    """Before its activity is taken, a history has only the start, one step and that activity."""
    pending = run.raw_description.pending_activities
    if not pending or pending[0].activity_type.name == DELIVER:
        return run.history_length > 5
    return pending[0].state != PendingActivityState.PENDING_ACTIVITY_STATE_SCHEDULED


def _iso(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


async def connect(harness: Harness) -> Client:
    harness.require_valid_settings()
    settings = harness.settings(TemporalSettings)
    if not settings.address:
        raise ConfigError(
            "No Temporal server is set. Run `harmless config set temporal.address HOST:PORT`."
        )
    key = hide_key(harness)
    if settings.api_key_env and not key:
        raise ConfigError(f"Set {settings.api_key_env}, which temporal.api_key_env names.")
    tls = TLSConfig(
        server_root_ca_cert=_read(settings.tls_ca),
        client_cert=_read(settings.tls_cert),
        client_private_key=_read(settings.tls_key),
    )
    secure = settings.tls or key or tls != TLSConfig()
    try:
        async with asyncio.timeout(_SECONDS):
            return await Client.connect(
                settings.address,
                namespace=settings.namespace,
                api_key=key,
                tls=tls if secure else False,
            )
    except (RuntimeError, ValueError, TimeoutError) as error:
        raise HarmlessError(
            f"Could not reach Temporal at {settings.address}. Check temporal.address, and that "
            f"the server is running.\n{error}".strip()
        ) from None


def hide_key(harness: Harness) -> str | None:
    """Keep the server's key from tools and transcripts, and return it."""
    name = harness.settings(TemporalSettings).api_key_env
    return (secret_variable(harness, name) or None) if name else None


def _read(path: str | None) -> bytes | None:
    return Path(path).expanduser().read_bytes() if path else None
