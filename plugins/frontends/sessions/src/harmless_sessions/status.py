"""What each open session is doing, for other processes to see. The POSIX calls are here.

A session keeps a locked file of two bytes: the format's version, and its status. The lock dies
with its process, so a file that is not locked tells nothing.
"""

import fcntl
import os
from contextlib import suppress
from pathlib import Path

from harmless_hookspecs import (
    Event,
    Harness,
    LiveStatus,
    Question,
    QuestionAnswered,
    QuestionAsked,
    QuestionWithdrawn,
    Session,
    StateKey,
)

_CODES: dict[LiveStatus, bytes] = {"idle": b"1i", "working": b"1w", "waiting": b"1?"}
_STATUSES = {code: status for status, code in _CODES.items()}

STATUS_FILE = StateKey["StatusFile | None"]("sessions.beacon", object, lambda: None, "process")


class StatusFile:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._waits_for: tuple[Session, Question] | None = None
        folder = session.harness.data_dir / "live"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A name is never used twice and appears already locked, so readers can sweep safely.
        self._path = folder / f"{session.id}.{os.urandom(4).hex()}"
        draft = folder / f".{self._path.name}"
        self._descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT, 0o600)
        fcntl.flock(self._descriptor, fcntl.LOCK_EX)
        self._show("idle")
        draft.rename(self._path)

    def hear(self, source: Session, event: Event) -> None:
        """`source` is the session or a child, whose question keeps its parents waiting too."""
        if isinstance(event, QuestionAsked):
            self._waits_for = source, event.question
        elif isinstance(event, QuestionAnswered | QuestionWithdrawn) and (
            self._waits_for == (source, event.question)
        ):
            self._waits_for = None
        self._show("waiting" if self._waits_for else "working" if self._session.busy else "idle")

    def close(self) -> None:
        self._path.unlink(missing_ok=True)
        os.close(self._descriptor)

    def _show(self, status: LiveStatus) -> None:
        os.pwrite(self._descriptor, _CODES[status], 0)


def live_status(harness: Harness) -> dict[str, LiveStatus]:
    """By id, each session that is open in any process with this data folder."""
    found = {}
    for path in (harness.data_dir / "live").glob("[!.]*"):
        with suppress(OSError):
            if status := _read(path):
                found[path.stem] = status
    return found


def _read(path: Path) -> LiveStatus | None:
    with path.open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return _STATUSES.get(file.read(), "idle")
    path.unlink()
    return None
