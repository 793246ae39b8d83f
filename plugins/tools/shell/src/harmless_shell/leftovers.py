"""What still runs when the model stops, when the history is summarised, and at the end."""

import asyncio
import re
import shlex
from typing import Literal

from harmless_hookspecs import Notice, PendingWork, Session, one_line

from . import processes
from .directory import shell_directory
from .exports import exported_names
from .job import Job
from .jobs import FREE_MARK, JOBS, list_jobs
from .settings import ShellSettings

_MOST_NAMED = 12
# A daemon that closes every descriptor leaves no trace, and looking for one takes time.
_MAY_START_A_DAEMON = re.compile(r"tmux|screen|daemon|detach|fork|start|\s-[dD]\b")


def pending_work(session: Session) -> list[PendingWork]:
    return [
        PendingWork(job.name, f'shell_kill(id="{job.id}")', _expectation(job))
        for job in list_jobs(session)
        if not job.is_told
    ]


def _expectation(job: Job) -> Literal["ends", "unknown", "stays"]:
    if job.running and job.stays:
        return "stays"
    return "unknown" if job.background or job.listens else "ends"


def fate(job: Job) -> list[str]:
    """For the model, about what a command has detached."""
    if job.running and job.is_detached:
        what = "It is detached"
    elif job.running or not job.confinement:
        return []
    elif (job.tree.was_held or _MAY_START_A_DAEMON.search(job.command)) and processes.marked(
        job.mark
    ):
        what = "It left a daemon"
    else:
        return []
    if job.confinement:
        return [f"{what}, but in the sandbox, so it ends when Harmless exits. {job.confinement}"]
    return [f"{what}, and will go on running after Harmless exits"]


def lifespan(session: Session, job: Job) -> list[str]:
    """For the model, which may be about to promise that a server stays up."""
    if job.is_detached or job.tty or not (job.background or job.listens):
        return []
    if job.confinement:
        return ["It ends when Harmless exits, at the latest"]
    if session.harness.settings(ShellSettings).keep_background:
        return []
    return ["It ends when Harmless exits, unless you start it with nohup"]


def reminder(session: Session) -> str:
    """What a summary could lose."""
    lines = []
    if (directory := shell_directory(session)) != session.cwd:
        lines.append(f"- Its directory was {directory}")
    if names := exported_names(session):
        active = " (a virtualenv is active)" * ("VIRTUAL_ENV" in names)
        lines.append(f"- You had exported {one_line(', '.join(names), 600)}{active}")
    for job in list_jobs(session):
        if job.running:
            lines.append(f"- {job.name} was running{' at a terminal' * job.tty}")
    heading = "The shell, when the conversation was last summarised:"
    return "\n".join([heading, *lines]) if lines else ""


async def end_jobs(session: Session) -> None:
    """Stop every job but those that were detached, and tell the user what became of each."""
    jobs = session.state(JOBS).get()
    running = [job for job in jobs if job.running]
    keeps = session.harness.settings(ShellSettings).keep_background
    spared = [
        job
        for job in running
        if not (job.confinement or job.stopped)
        and (job.is_detached or (keeps and not job.tty and (job.background or job.listens)))
    ]
    ended = [job for job in running if job not in spared]
    survivors = {process for job in spared for process in job.tree.members()}
    for job in jobs:
        job.is_told = True
    if names := ", ".join(job.name for job in ended if job.id):
        session.emit(Notice(session.harness.scrub(f"Stopped with the session: {names}")))
    await asyncio.gather(
        *(job.abandon() for job in spared), *(job.stop("the session closed") for job in ended)
    )
    if survivors := survivors | processes.marked(session.state(FREE_MARK).get()):
        found = processes.programs(survivors)
        named = [
            f"process {each.pid} ({one_line(session.harness.scrub(shlex.join(found[each])), 80)})"
            for each in sorted(processes.eldest(set(found)), key=lambda each: each.pid)
            if processes.runs(each)  # A child that has just ended seems to have no parent.
        ]
        more = f", and {len(named) - _MOST_NAMED} more" * (len(named) > _MOST_NAMED)
        if named:
            session.emit(Notice(f"Left running: {', '.join(named[:_MOST_NAMED])}{more}"))
