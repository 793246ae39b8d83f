"""Watching a file, a command or a background job for lines that wake the session."""

import asyncio
from collections.abc import Sequence
from typing import Annotated

from harmless_hookspecs import (
    Act,
    Effect,
    PendingWork,
    Read,
    Run,
    Session,
    Settings,
    StateKey,
    Tool,
    ToolError,
    counted,
    hookimpl,
    require_plugin,
    tool,
    when,
)
from harmless_shell import Matcher, command_effect, find_job, shell_directory, start_job

from .sources import FileSource, JobSource, Source
from .watch import WATCHES, MonitorSettings, Watch

# Saved, so that an id in the history never names another monitor after a resume.
_COUNT = StateKey[int]("monitor.started", int, int, "session")


async def _effects(
    session: Session, path: str | None, command: str | None, shell: str | None, network: bool
) -> list[Effect]:
    if sum(map(bool, (path, command, shell))) != 1:
        raise ToolError("give exactly one of path, command and shell.")
    if command:
        return [await command_effect(session, command, network=network)]
    return [Read(path)] if path else [Act("read a job's output", read_only=True)]


@tool(effects=_effects)
async def monitor(
    session: Session,
    pattern: Annotated[str, "a regular expression, searched for in each new line"],
    path: Annotated[str | None, "a file; the lines already in it do not count"] = None,
    command: Annotated[str | None, "a bash command to start in the background"] = None,
    shell: Annotated[str | None, "the id of a background job"] = None,
    network: Annotated[bool, "the command needs the network"] = False,
) -> str:
    """Watch one of a file, a command or a background job. Returns at once.

    Matching lines, and the end of a command, reach you later as messages, so do not poll.
    """
    matcher = Matcher(pattern, session.harness.scrub)
    limit = session.harness.settings(MonitorSettings).max_monitors
    if len(session.state(WATCHES).get()) >= limit:
        raise ToolError(
            f"the limit of {limit} monitors is reached (monitor.max_monitors). "
            f"Stop one with monitor_stop(id=...).\n{_listing(session)}"
        )
    source: Source
    if path:
        source = FileSource(session.resolve(path))
    elif command:
        require_plugin(session.harness, "shell")
        source = JobSource(await start_job(session, command, network=network), owned=True)
    else:
        job = find_job(session, shell or "")
        if not job.running:
            raise ToolError(f"there is nothing left to watch. {job.ending}")
        source = JobSource(job, owned=False)
    count = session.state(_COUNT)
    count.set(count.get() + 1)
    watch = Watch(session, f"monitor{count.get()}", source, matcher)
    return f"{watch.id} is watching {source.name}. {source.remark}Matching lines will wake you."


@tool(effects=[])
async def monitor_stop(session: Session, id: str) -> str:
    """Stop a monitor, and the command if the monitor started it."""
    for watch in session.state(WATCHES).get():
        if watch.id in (id, f"monitor{id}"):
            await watch.stop()
            return "\n".join([f"Stopped {watch.id}.", *watch.take()])
    raise ToolError(f"no monitor {id!r} is running.\n{_listing(session)}")


def _listing(session: Session) -> str:
    watches = session.state(WATCHES).get()
    return "\n".join(f"{w.id}: {w.source.name}" for w in watches) or "Nothing is being watched."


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


@hookimpl
@when(state=WATCHES)
def list_pending_work(session: Session) -> list[PendingWork]:
    return [
        PendingWork(
            f"{watch.id} on {watch.source.name}",
            f'monitor_stop(id="{watch.id}")',
            "stays" if watch.source.stays else "unknown",
        )
        for watch in session.state(WATCHES).get()
    ]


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
