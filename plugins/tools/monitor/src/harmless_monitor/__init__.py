"""Watching a file, a command or a background job for lines that wake the session."""

import asyncio
from collections.abc import Sequence

from harmless_hookspecs import (
    Effect,
    Run,
    Session,
    Settings,
    Tool,
    ToolError,
    counted,
    hookimpl,
    when,
)
from harmless_shell import shell_directory

from .starting import monitor, monitor_stop
from .watch import WATCHES, MonitorSettings


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("monitor", MonitorSettings)]


@hookimpl
@when(project=True)
def register_tools() -> list[Tool]:
    return [monitor, monitor_stop]


@hookimpl(trylast=True)
@when(tool=monitor.name)
def around_tool(session: Session, effects: Sequence[Effect]) -> None:
    """A command starts only in the directory for which the guards judged it."""
    if judged := [e.cwd for e in effects if isinstance(e, Run)]:
        directory = session.resolve(shell_directory(session))
        if directory not in map(session.resolve, judged):
            raise ToolError(f"the directory changed to {directory} meanwhile. Send the call again.")


@hookimpl(optionalhook=True)
@when(state=WATCHES)
def status_items(session: Session) -> list[str] | None:
    count = len(session.state(WATCHES).get())
    return [counted(count, "monitor")] if count else None


@hookimpl(tryfirst=True)
@when(state=WATCHES)
async def session_closing(session: Session) -> None:
    """First, so that the end of the session's jobs wakes nobody."""
    await asyncio.gather(*(watch.stop() for watch in session.state(WATCHES).get()))
