"""Jobs and their runs, for people."""

from datetime import datetime

from harmless_hookspecs import one_line, printable
from harmless_plumbing import timestamp

from .firing import Firing
from .reminders import Reminder
from .store import Job
from .timing import find_zone


def local_time(job: Job, moment: datetime) -> str:
    return f"{moment.astimezone(find_zone(job.timezone)):%a %Y-%m-%d %H:%M} {job.timezone}"


def describe_job(job: Job) -> str:
    place = job.directory or "a chat"
    lines = [
        f"{job.id}  {job.spec}  " + (f"next {local_time(job, job.next_at)}" if job.next_at else ""),
        one_line(job.prompt, 90),
        f"in {place}" + (f", delivered to {job.deliver}" if job.deliver else ""),
    ]
    if job.last_at:
        outcome = "starting" if job.starting else job.last_error or f"task {job.last_task}"
        lines.append(f"last due {local_time(job, job.last_at)}: {outcome}")
    return printable("\n  ".join(line.rstrip() for line in lines))


def describe_reminder(reminder: Reminder) -> str:
    heading = f"{reminder.id}  in this session  at {timestamp(reminder.at)}"
    return printable(f"{heading}\n  {one_line(reminder.prompt, 90)}")


def describe_firing(firing: Firing) -> str:
    if (task := firing.task) is None:
        outcome = firing.error or "Its last run has not ended."
        return printable(f"{firing.job}: not started. {outcome}")
    refused = task.unapproved and f"Nobody could approve: {', '.join(task.unapproved)}."
    details = (task.result, task.error, refused, task.delivery_error, firing.error)
    heading = f"{firing.job}: task {task.id} is {task.status}."
    return printable("\n".join([heading, *(text for text in details if text)]))
