"""Borrowing the terminal, and giving it back as it was."""

import asyncio
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from harmless_hookspecs import (
    ConfigError,
    HarmlessError,
    Harness,
    OpenSession,
    Session,
    SessionSummary,
)

NO_TERMINAL = (
    "The dashboard needs a full-screen UTF-8 terminal. "
    "`harmless session list` and `harmless session show` print the same as text."
)
_TEXTUAL_HANDLES = (signal.SIGWINCH, signal.SIGTSTP, signal.SIGCONT, signal.SIGTTOU, signal.SIGTTIN)


async def browse(
    harnesses: Sequence[Harness],
    session: Session | SessionSummary | None = None,
    *,
    transcript: bool = False,
    view: str | None = None,
) -> OpenSession | None:
    """Show all sessions, or the `transcript` of `session`, until the user opens one or leaves.

    With `view`, as NAME or NAME:SUBJECT, show another plugin's screen instead.
    `harnesses` are all those of this process. Nothing else may use the terminal meanwhile.
    """
    if not _is_capable():
        raise ConfigError(NO_TERMINAL)
    from .app import Dashboard  # noqa: PLC0415
    from .library import Library  # noqa: PLC0415
    from .views import find_view  # noqa: PLC0415

    found = await find_view(Library(harnesses), view) if view else None
    app = Dashboard(harnesses, session, transcript=transcript, view=found)
    with _restoring():
        chosen = await app.run_async()
    # Textual swallows a cancellation, which is how a signal ends the program.
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError
    if app.return_code:
        log = harnesses[0].data_dirs[0] / "logs" / "harmless.log"
        raise HarmlessError(f"The dashboard failed. This is a bug; the details are in {log}.")
    return chosen


def _is_capable() -> bool:
    """Textual reads the process's stdin and draws on its stderr."""
    screen = sys.__stderr__
    is_unicode = screen is not None and screen.encoding.lower() == "utf-8"
    return is_unicode and os.isatty(0) and os.isatty(2) and os.environ.get("TERM") != "dumb"


@contextmanager
def _restoring() -> Iterator[None]:
    loop = asyncio.get_running_loop()
    factory = loop.get_task_factory()
    handlers = {number: signal.getsignal(number) for number in _TEXTUAL_HANDLES}
    try:
        yield
    finally:
        loop.set_task_factory(factory)
        for number, handler in handlers.items():
            signal.signal(number, handler)
