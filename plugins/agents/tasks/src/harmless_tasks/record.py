"""What is known of a task, as a record and as text."""

import os
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import ClassVar, Literal, Self

from msgspec import field

from harmless_hookspecs import Harness, Restrictions, Value, one_line, printable, replace

FORMAT_VERSION = 1

Status = Literal["queued", "running", "done", "error", "cancelled", "died"]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def new_task_id() -> str:
    return os.urandom(6).hex()


class Task(Value, frozen=True, kw_only=True):
    shown_as: ClassVar = {"directory": "project"}
    id: str = field(default_factory=new_task_id)
    status: Status = "queued"
    prompt: str
    directory: str | None = None
    """The project. None is a chat."""
    project_key: str | None = None
    """By which the task follows a project that moves."""
    runner: str = "local"
    deliver: str | None = None
    """KIND:DEST"""
    repository: str | None = None
    commit: str | None = None
    started_by: str | None = None
    """The id of the session that asked."""
    session_id: str | None = None
    worker: str | None = None
    """Who took it last, as HOST:PID."""
    attempts: int = 0
    result: str | None = None
    patch: str | None = None
    """What a remote task changed, for `git apply`."""
    error: str | None = None
    exit_code: int | None = None
    unapproved: tuple[str, ...] = ()
    """The tools whose calls needed an approval."""
    delivery_error: str | None = None
    created_at: str = field(default_factory=now)
    updated_at: str = field(default_factory=now)
    restrictions: Restrictions = field(default_factory=Restrictions)
    version: int = FORMAT_VERSION

    @property
    def ended(self) -> bool:
        return self.status not in ("queued", "running")

    @property
    def gist(self) -> str:
        """The start of the prompt, on one line."""
        return one_line(self.prompt, 60)

    def changed(self, **fields: object) -> Self:
        return replace(self, **fields, updated_at=now())


def listing(tasks: Sequence[Task]) -> str:
    rows = (f"{t.id}  {t.status:<9}  {t.created_at[:19]}Z  {t.gist}" for t in tasks)
    return printable("\n".join(rows))


def details(harness: Harness, task: Task) -> str:
    def command(verb: str) -> str:
        runner = "" if task.runner == "local" else f" --runner {task.runner}"
        return harness.hint(f"harmless task {verb} {task.id}{runner}")

    facts = {
        "Task": task.id,
        "Status": task.status,
        "Prompt": task.gist,
        "Project": f"{task.repository} at {task.commit}" if task.repository else task.directory,
        "Session": task.session_id,
        "Deliver to": task.deliver,
        "Not delivered": task.delivery_error,
        "Not approved": ", ".join(task.unapproved),
        "Error": task.error,
        "Patch": task.patch and f"{command('status')} --patch | git apply",
        "To go on": task.status == "died" and command("retry"),
    }
    lines = [f"{name + ':':<15}{value}" for name, value in facts.items() if value]
    return printable("\n".join([*lines, "", task.result] if task.result else lines))
