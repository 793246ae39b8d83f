"""Whether a daemon runs, and how its services fare. The lock is the truth, and ends with it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from harmless_hookspecs import HarmlessError, Harness, Value, printable
from harmless_plumbing import JsonFile, Lock, is_locked

FORMAT_VERSION = 1

# `status` holds the lock for a moment as it looks.
_SECONDS_TO_LOCK = 0.5


class ServiceStatus(Value, frozen=True):
    name: str
    identity: str | None = None
    state: Literal["running", "retrying"] = "running"
    failures: int = 0
    error: str | None = None
    """That of its last failure."""

    @property
    def label(self) -> str:
        return f"{self.name} ({self.identity})" if self.identity else self.name


class Status(Value, frozen=True):
    running: bool
    pid: int | None = None
    started_at: str | None = None
    services: tuple[ServiceStatus, ...] = ()
    version: int = FORMAT_VERSION


@contextmanager
def only_daemon(harness: Harness) -> Iterator[None]:
    pid = read_status(harness).pid
    busy = HarmlessError(
        f"A daemon is already running for {harness.data_dirs[0]}, and serves every identity. "
        + (f"Stop it first: kill {pid}" if pid else "Stop it first.")
    )
    with Lock(_lock_path(harness), wait=_SECONDS_TO_LOCK, busy=busy):
        try:
            yield
        finally:
            _file(harness).path.unlink(missing_ok=True)


def write_status(harness: Harness, status: Status) -> None:
    with suppress(OSError):  # A full disk must not stop what the file describes.
        _file(harness).write(status)


def read_status(harness: Harness) -> Status:
    if not is_locked(_lock_path(harness)):
        return Status(running=False)
    with suppress(HarmlessError):
        return _file(harness).read() or Status(running=True)
    return Status(running=True)


def describe(status: Status) -> str:
    if not status.running:
        return "No daemon is running. `harmless daemon` starts one."
    known = f" as process {status.pid}, since {status.started_at}" if status.pid else ""
    lines = [f"The daemon is running{known}."]
    width = max((len(service.label) for service in status.services), default=0)
    for service in status.services:
        lines.append(f"  {service.label:{width}}  {service.state}")
        if service.error:
            last = " ".join(service.error.split())
            lines.append(f"    Failures: {service.failures}. The last: {last}")
    return printable("\n".join(lines))


def _file(harness: Harness) -> JsonFile[Status]:
    return JsonFile(harness.data_dirs[0] / "daemon" / "status.json", Status, version=FORMAT_VERSION)


def _lock_path(harness: Harness) -> Path:
    return _file(harness).path.with_name("lock")
