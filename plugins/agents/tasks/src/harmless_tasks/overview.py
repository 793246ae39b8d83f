"""`/tasks`: all that runs in the background."""

import click

from harmless_hookspecs import (
    BackgroundJob,
    CommandContext,
    ConfigError,
    background_jobs,
    columns,
    one_line,
)
from harmless_plumbing import Shown, Verb

from .queueing import find_runner
from .record import listing


@click.command(cls=Verb)
@click.argument("words", nargs=-1, metavar="[JOB | stop JOB]")
async def tasks(context: CommandContext, words: tuple[str, ...]) -> Shown:
    """List what runs in the background, show a JOB's output, or stop it."""
    session = context.session
    jobs = background_jobs(session) if session else []
    if words:
        return await _one_job(jobs, words)
    live = context.harness.live_sessions.values()
    children = [each for each in live if session and each.parent is session and each.busy]
    unended = [t for t in await (await find_runner(context.harness, None)).tasks() if not t.ended]
    rows = [(job.id, f"{one_line(job.command, 44)}  ({job.status})") for job in jobs]
    rows += [("agent", one_line(child.title, 80)) for child in children]
    parts = [
        columns(rows),
        "`/tasks JOB` shows a job's output, and `/tasks stop JOB` ends it." * bool(jobs),
        f"{listing(unended)}\n`/task` has more on these." * bool(unended),
    ]
    data = {
        "jobs": [_facts(job) for job in jobs],
        "agents": [{"session_id": child.id, "title": child.title} for child in children],
        "tasks": unended,
    }
    text = "\n".join(filter(None, parts)) or "Nothing runs in the background."
    return Shown(data, context.harness.scrub(text))


async def _one_job(jobs: list[BackgroundJob], words: tuple[str, ...]) -> Shown:
    *verb, name = (word.lower() for word in words)
    job = next((job for job in jobs if job.id in (name, f"job{name}")), None)
    if job is None or verb not in ([], ["stop"], ["kill"]):
        raise ConfigError(
            f"There is no job {' '.join(words)!r}. `/tasks` lists this session's jobs, and `/task` "
            "runs prompts in the background."
        )
    if verb:
        await job.dismiss()
    shown = "" if verb else job.tail()
    return Shown(_facts(job) | {"output": shown}, f"{shown}\n{job.id} {job.status}".lstrip("\n"))


def _facts(job: BackgroundJob) -> dict[str, object]:
    return {name: getattr(job, name) for name in ("id", "command", "running", "exit_code")}
