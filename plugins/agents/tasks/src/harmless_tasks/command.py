"""`harmless task`"""

import asyncio
import sys
from typing import Any

import click

from harmless_core import ListingGroup, on_stop_signal
from harmless_hookspecs import CommandContext, ConfigError, HarmlessError
from harmless_plumbing import Shown, Verb, stacked

from .local import Store
from .queueing import LONGEST_PROMPT, find_runner, queue_task, refuse_nesting
from .record import Task, details, listing
from .worker import attempt, until_stopped, work

_runner = click.option("--runner", metavar="NAME", help="Who runs tasks, if not [tasks] runner.")
_id = click.argument("task_id", metavar="ID")


_submitting = stacked(
    click.argument("words", nargs=-1, required=True, metavar="PROMPT"),
    click.option("--deliver", metavar="KIND:DEST", help="Where the result or failure goes."),
    click.option("--repo", "repository", metavar="URL", help="By default, origin."),
    click.option("--commit", metavar="ID", help="For a remote runner. By default, HEAD."),
    _runner,
)


@click.group(cls=ListingGroup)
def task() -> None:
    """Run prompts in the background.

    Flags such as --model and --permission-mode go before the word task.
    """


@task.command(cls=Verb)
@_submitting
async def start(context: CommandContext, words: tuple[str, ...], **given: Any) -> Shown:
    """Run a prompt in a process that outlives the terminal. - reads it from stdin."""
    return await _submit(context, words, start=True, **given)


@task.command(cls=Verb)
@_submitting
async def add(context: CommandContext, words: tuple[str, ...], **given: Any) -> Shown:
    """Queue a prompt for `drain` or a worker. - reads it from stdin."""
    return await _submit(context, words, start=False, **given)


async def _submit(
    context: CommandContext, words: tuple[str, ...], *, start: bool, **given: Any
) -> Shown:
    prompt = " ".join(words)
    if prompt == "-":
        if context.typed:
            raise ConfigError("A session has no stdin to read. Type the prompt itself.")
        prompt = sys.stdin.buffer.read(LONGEST_PROMPT * 4 + 4).decode("utf-8-sig", "replace")
    made = await queue_task(context.harness, prompt, session=context.session, start=start, **given)
    return Shown(made, context.harness.hint(_submitted(made, start=start)))


def _submitted(made: Task, *, start: bool) -> str:
    if made.runner != "local":
        return (
            f"Queued task {made.id}. See `harmless task status {made.id} --runner {made.runner}`."
        )
    if start:
        return f"Started task {made.id}. See `harmless task status {made.id}`."
    return f"Queued task {made.id}. `harmless task drain` runs it."


@task.command("list", cls=Verb)
@_runner
async def list_tasks(context: CommandContext, runner: str | None) -> Shown:
    """List the tasks of every project, newest first."""
    tasks = await (await find_runner(context.harness, runner)).tasks()
    none = context.harness.hint('There are no tasks. Try: harmless task start "PROMPT"')
    return Shown(tasks, listing(tasks) or none)


@task.command(cls=Verb)
@_id
@click.option("--wait", is_flag=True, help="Wait until it ends, and exit with its code.")
@click.option("--patch", is_flag=True, help="Print only the patch of a remote task.")
@_runner
async def status(
    context: CommandContext,
    task_id: str,
    *,
    wait: bool,
    patch: bool,
    runner: str | None,
    as_json: bool,
) -> int:
    """Show a task and its result. The start of an id will do."""
    chosen = await find_runner(context.harness, runner)
    found = await chosen.get(task_id)
    while wait and not found.ended:
        await asyncio.sleep(0.25)
        found = await chosen.get(found.id)
    if patch and not found.patch:
        raise HarmlessError(f"Task {found.id} is {found.status}, and has no patch.")
    text = details(context.harness, found)
    if patch and found.patch:
        text = found.patch.removesuffix("\n")
    context.show(found, text, as_json=as_json)
    return (found.exit_code or int(found.status != "done")) if wait else 0


@task.command(cls=Verb)
@_id
@_runner
async def logs(context: CommandContext, task_id: str, runner: str | None) -> Shown:
    """Show what a task has done so far."""
    chosen = await find_runner(context.harness, runner)
    found = await chosen.get(task_id)
    log = await chosen.logs(found.id)
    text = log.rstrip() or f"Task {found.id} is {found.status}, and has logged nothing."
    return Shown({"id": found.id, "log": log}, text)


@task.command(cls=Verb)
@_id
@_runner
async def cancel(context: CommandContext, task_id: str, runner: str | None) -> Shown:
    """Stop a task. What it has changed stays."""
    found = await (await find_runner(context.harness, runner)).cancel(task_id)
    state = f"is {found.status}" if found.ended else "has been told to stop"
    return Shown(found, f"Task {found.id} {state}.")


@task.command(cls=Verb)
@_id
@click.option("--queue", is_flag=True, help="Leave it for `drain` or a worker.")
@_runner
async def retry(context: CommandContext, task_id: str, *, queue: bool, runner: str | None) -> Shown:
    """Start a task again. One that died, failed or was cancelled goes on in its session."""
    refuse_nesting(context.session)
    found = await (await find_runner(context.harness, runner)).retry(task_id, start=not queue)
    text = context.harness.hint(_submitted(found, start=not queue))
    return Shown(found, text)


@task.command(cls=Verb)
@click.option("--watch", is_flag=True, help="Wait for more, and take up tasks that died.")
@_runner
async def drain(context: CommandContext, watch: bool, runner: str | None, as_json: bool) -> int:
    """Run the queued tasks here. Each keeps the permissions that it was queued with."""
    refuse_nesting(context.session)
    if (name := (await find_runner(context.harness, runner)).name) != "local":
        raise ConfigError(f"{name} has its own workers. For this machine's, pass --runner local.")
    ended: list[Task] = []

    def note(one: Task) -> None:
        if not watch:
            ended.append(one)
        if watch or not as_json:
            problems = (f"\n  {text}" for text in (one.error, one.delivery_error) if text)
            context.show(one, listing([one]) + "".join(problems), as_json=as_json)

    if watch:
        stop = asyncio.Event()
        with on_stop_signal(context, stop.set):
            await until_stopped(work(context.harness, on_end=note), stop)
        return 0
    await work(context.harness, forever=False, on_end=note)
    if as_json or not ended:
        context.show(ended, "No task is queued.", as_json=as_json)
    return int(any(one.status == "error" or one.delivery_error for one in ended))


@task.command(hidden=True)
@_id
@click.pass_obj
async def run(context: CommandContext, task_id: str) -> None:
    """The detached process of `start`."""
    refuse_nesting(context.session)
    store = Store(context.harness)
    await attempt(context.harness, store, store.find(task_id).id, if_stopped="died")
