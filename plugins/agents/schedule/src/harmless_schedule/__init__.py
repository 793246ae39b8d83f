"""Prompts on a clock: a session's own, and jobs that run with no session open."""

from harmless_hookspecs import Session, Tool, hookimpl, when

from .firing import Firing, run_due, run_scheduler, serve
from .reminders import REMINDERS, TIMER, disarm, rearm, schedule, schedule_cancel
from .store import Job, add_job, describe_job, list_jobs, remove_job

__all__ = [
    "Firing",
    "Job",
    "add_job",
    "describe_job",
    "list_jobs",
    "remove_job",
    "run_due",
    "run_scheduler",
]


@hookimpl
@when(child=False)
def register_tools() -> list[Tool]:
    """A child ends with its turn, so it could never be sent anything."""
    return [schedule, schedule_cancel]


@hookimpl
@when(how="resume", state=REMINDERS)
def session_opened(session: Session) -> None:
    rearm(session)


@hookimpl(tryfirst=True)
@when(state=TIMER)
def session_closing(session: Session) -> None:
    disarm(session)


@hookimpl(optionalhook=True)
@when(state=REMINDERS)
def status_items(session: Session) -> list[str] | None:
    count = len(session.state(REMINDERS).get())
    return [f"{count} scheduled"] if count else None


@hookimpl(optionalhook=True)
def register_identity_services() -> dict[str, object]:
    return {"schedule": serve}
