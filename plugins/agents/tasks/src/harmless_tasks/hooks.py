"""Who runs a task, and where its result goes. Implement with `@hookimpl(optionalhook=True)`."""

# mypy: disable-error-code="empty-body"

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from harmless_hookspecs import Harness, Session, hookspec

from .record import Task


class TaskRunner(Protocol):
    """A queue and whoever works on it. It raises `HarmlessError` for what it cannot do."""

    name: str
    remote: bool
    """Its tasks name a `repository` and a `commit`, and return a `patch`."""

    async def submit(self, task: Task, *, start: bool) -> Task:
        """Queue it and return at once. With `start`, it must not wait for a `drain`."""

    async def tasks(self) -> Sequence[Task]:
        """Newest first."""

    async def get(self, task_id: str) -> Task: ...

    async def logs(self, task_id: str) -> str: ...

    async def cancel(self, task_id: str) -> Task: ...

    async def retry(self, task_id: str, *, start: bool) -> Task:
        """Queue again a task that died, failed or was cancelled."""


class Channel(Protocol):
    """A way to deliver text. Any object with these members will do."""

    name: str
    """The KIND of KIND:DEST."""

    async def check(self, destination: str) -> str | None:
        """Raise `HarmlessError` if it cannot work. May return a lasting form of the destination."""

    async def send(self, destination: str, text: str) -> None:
        """Raise `HarmlessError` if the text did not go."""


@hookspec
def register_task_runners(harness: Harness) -> Iterable[TaskRunner]:
    """Add runners. This is called for every task command, so connect only on first use."""


@hookspec
def register_channels(harness: Harness) -> Iterable[Channel]:
    """Add kinds of delivery."""


@hookspec
def hand_over_state(session: Session) -> Mapping[str, object] | None:
    """Limits that a task must keep, beyond the stored `inherited` state, which it keeps anyway.

    Each value is stored under the state key with that name, in the scope "session".
    """


@hookspec
def find_reply_target(session: Session) -> str | None:
    """The KIND:DEST for what a session's model starts. With no answer, it is the session."""
