"""`harmless schedule`"""

import asyncio
from typing import Any

import click

from harmless_core import ListingGroup, on_stop_signal
from harmless_hookspecs import CommandContext, ConfigError, did_you_mean, to_json
from harmless_plumbing import Shown, Verb
from harmless_tasks import until_stopped

from . import reminders
from .firing import Firing, describe_firing, run_due, run_scheduler
from .store import add_job, describe_job, list_jobs, remove_job

_EXAMPLE = 'harmless schedule add "daily 08:00" "brief me on my day"'


@click.group(cls=ListingGroup)
def schedule() -> None:
    """Run prompts on a clock.

    Flags such as --model and --permission-mode go before the word schedule.
    """


@schedule.command(cls=Verb)
@click.argument("words", nargs=-1, metavar="WHEN PROMPT")
@click.option("--spec", metavar="WHEN", help="Another way to give WHEN.")
@click.option("--id", "job_id", metavar="NAME", help="Name it. A job with this name is replaced.")
@click.option("--deliver", metavar="KIND:DEST", help="Where each result or failure goes.")
@click.option("--timezone", metavar="ZONE", help="Such as Europe/Paris. By default, the machine's.")
@click.option("--quiet", is_flag=True, help="Let a run end with nothing to say, and send nothing.")
async def add(
    context: CommandContext,
    /,
    words: tuple[str, ...],
    spec: str | None,
    as_json: bool,
    **given: Any,
) -> Shown:
    """Add a job, with the permissions that you have now.

    \b
    WHEN is one of:
      "every 30m"    "daily 08:00"    "weekly mon 09:00"    "0 9 * * mon-fri"
      "in 2h"        "once 09:00"     "once 2031-04-05 09:00"
    """
    words = words if spec is None else (spec, *words)
    if len(words) != 2:
        raise ConfigError(f"Give a schedule and a prompt, each in quotes: {_EXAMPLE}")
    when, prompt = words
    job = await add_job(context.harness, when, prompt, session=context.session, **given)
    advice = context.harness.hint(
        "It runs while `harmless daemon` does, or at `harmless schedule run-due`."
    )
    return Shown(job, f"{describe_job(job)}\n{advice}")


@schedule.command("list", cls=Verb)
def list_all(context: CommandContext) -> Shown:
    """List the jobs of every project, and what this session has scheduled."""
    jobs = list_jobs(context.harness)
    own = context.session.state(reminders.REMINDERS).get() if context.session else []
    text = "\n".join([*map(reminders.describe_reminder, own), *map(describe_job, jobs)])
    none = context.harness.hint(f"Nothing is scheduled. Try: {_EXAMPLE}")
    return Shown([*own, *jobs], text or none)


@schedule.command(cls=Verb)
@click.argument("job_id", metavar="ID")
def remove(context: CommandContext, job_id: str) -> Shown:
    """Remove a job, or a prompt of this session. A run that has begun goes on."""
    cancelled = context.session and reminders.cancel(context.session, job_id)
    if not (cancelled or remove_job(context.harness, job_id)):
        nearest = did_you_mean(job_id, (job.id for job in list_jobs(context.harness)))
        raise ConfigError(
            f"There is no job {job_id!r}.{nearest} `harmless schedule list` shows the ids."
        )
    return Shown({"id": job_id}, f"Removed {job_id}.")


@schedule.command("run-due", cls=Verb)
async def run_those_due(context: CommandContext, as_json: bool) -> int:
    """Run the jobs that are due, and print their results. Call it each minute from cron."""

    def show(firing: Firing) -> None:
        context.print(describe_firing(firing))

    firings = await run_due(context.harness, on_end=None if as_json else show)
    # cron mails whatever is printed.
    if as_json or (not firings and (context.terminal or context.session)):
        context.show(firings, "Nothing is due.", as_json=as_json)
    return int(any(firing.failed for firing in firings))


@schedule.command(cls=Verb)
async def daemon(context: CommandContext, as_json: bool) -> None:
    """Run jobs as they fall due, until stopped. With --json, each run is one line."""

    def show(firing: Firing) -> None:
        context.print(to_json(firing) if as_json else describe_firing(firing))

    def warn(text: str) -> None:
        context.print(to_json({"warning": text}) if as_json else text)

    if not as_json:
        context.print(f"Jobs: {len(list_jobs(context.harness))}. Waiting until one is due.")
    stop = asyncio.Event()
    with on_stop_signal(context, stop.set):
        await until_stopped(run_scheduler(context.harness, on_end=show, on_warning=warn), stop)
