"""While a call waits for a job, the user sees its output, and can end the wait."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from harmless_hookspecs import Session, StateKey

from .job import Job

WAITS = StateKey[set[asyncio.Timeout]]("shell.waits", set, set, "process")

_REPORT_SECONDS = 0.2


@asynccontextmanager
async def watched(session: Session, job: Job) -> AsyncIterator[asyncio.Timeout]:
    """What it gives has `expired` if the user ended the wait."""
    loop, shown = asyncio.get_running_loop(), ""
    timer: asyncio.TimerHandle

    def report() -> None:
        nonlocal timer, shown
        timer = loop.call_later(_REPORT_SECONDS, report)
        if (tail := job.tail()) != shown:
            session.progress(shown := tail)

    timer = loop.call_later(_REPORT_SECONDS, report)
    waits, wait = session.state(WAITS).get(), asyncio.timeout(None)
    waits.add(wait)
    try:
        async with wait:
            yield wait
    except TimeoutError:
        if not wait.expired():
            raise
    finally:
        timer.cancel()
        waits.discard(wait)


def end_waits(session: Session) -> None:
    waits = session.state(WAITS).get()
    while waits:
        waits.pop().reschedule(0)
