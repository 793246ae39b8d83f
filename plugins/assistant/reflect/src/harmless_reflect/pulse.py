"""`harmless pulse`"""

from contextlib import AsyncExitStack

import click

from harmless_hookspecs import CommandContext, ConfigError, Harness, replace, require_plugin
from harmless_identities import current_identity, open_identity
from harmless_plumbing import Shown, Verb
from harmless_schedule import Job, add_job, describe_job, list_jobs, remove_job
from harmless_tasks import check_target, restrictions_of

from . import IS_PULSE, PULSE_JOB, PULSE_PROMPT

_USUAL_TIME = "daily 08:30"
_EXAMPLE = "harmless pulse --deliver telegram:CHAT_ID"


@click.command(cls=Verb)
@click.option("--deliver", metavar="KIND:DEST", help="Where a check-in's message goes.")
@click.option("--spec", metavar="WHEN", help=f'Such as "every 4h". At first, "{_USUAL_TIME}".')
@click.option("--timezone", metavar="ZONE", help="Such as Europe/Paris. At first, the machine's.")
@click.option("--off", is_flag=True, help="Stop it.")
async def pulse(context: CommandContext, /, off: bool, **given: str | None) -> Shown:
    """Set up or show a periodic check-in, which is silent when there is nothing to say.

    Each identity has one. What you leave out stays as it was.
    """
    harness, name = context.harness, current_identity(context.harness)
    whose = f" for {name}" if name else ""
    changes = {key: value for key, value in given.items() if value is not None}
    if off and changes:
        raise ConfigError("--off stops the pulse, so it goes with no other setting.")
    if off:
        text = "Stopped the pulse" if remove_job(harness, PULSE_JOB) else "There was no pulse"
        return Shown(None, f"{text}{whose}.")
    job = await _set(context, changes) if changes else _current(harness)
    if job is None:
        text = f"There is no pulse{whose}. Try: {harness.hint(_EXAMPLE)}"
        return Shown(None, text)
    shown = describe_job(replace(job, prompt=f"A check-in{whose}, silent when nothing is new."))
    return Shown(job, f"{shown}\nIt runs while `harmless daemon` does.")


def _current(harness: Harness) -> Job | None:
    return next((job for job in list_jobs(harness) if job.id == PULSE_JOB), None)


async def _set(context: CommandContext, changes: dict[str, str]) -> Job:
    harness, old = context.harness, _current(context.harness)
    for needed in ("tasks", "schedule"):
        require_plugin(harness, needed)
    if (target := changes.get("deliver", old.deliver if old else None)) is None:
        example = harness.hint(_EXAMPLE)
        raise ConfigError(f"Say where its messages go: {example}, or --deliver file:pulse.txt")
    # Here, so that a relative path means what the user sees, and not a file in the workspace.
    target = await check_target(harness, target)
    async with AsyncExitStack() as opened:
        if context.session:
            bound = await restrictions_of(harness, context.session)
            harness = await opened.enter_async_context(await harness.reopen(harness.project, bound))
        remote = await opened.enter_async_context(await open_identity(harness, None, remote=True))
        limits = await restrictions_of(remote)
        return await add_job(
            remote,
            changes.get("spec", old.spec if old else _USUAL_TIME),
            PULSE_PROMPT,
            job_id=PULSE_JOB,
            deliver=target,
            timezone=changes.get("timezone", old.timezone if old else None),
            restrictions=replace(limits, state=limits.state | {IS_PULSE.name: True}),
            runner="local",
            quiet=True,
        )
