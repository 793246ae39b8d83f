"""What the model can do with tasks."""

from typing import Annotated

from harmless_hookspecs import Act, Session, StateKey, ToolError, tool

from .queueing import find_runner, queue_task
from .record import details, listing
from .settings import TaskSettings

_STARTED = StateKey[dict[str, str]]("tasks.started", dict[str, str], dict, "session")
"""The runner of each task that the model started."""


@tool(effects=[Act("delegate")], preview=lambda prompt: prompt)
async def background_task(
    session: Session,
    prompt: Annotated[str, "The whole job. The task sees nothing of this conversation."],
) -> str:
    """Start long work in a separate process that outlives this session, and return at once.

    It has your permissions but nobody to approve anything. Its result is delivered when it ends,
    so do not poll for it.
    """
    harness, started = session.harness, session.state(_STARTED)
    runner, most = await find_runner(harness), harness.settings(TaskSettings).per_session
    if len(started.get()) >= most:
        active = [t for t in await runner.tasks() if t.id in started.get() and not t.ended]
        if len(active) >= most:
            raise ToolError(
                f"this session has {len(active)} unfinished tasks, which is the limit "
                "(tasks.per_session). Wait for one, or do the work yourself."
            )
    target = await harness.hooks.first("find_reply_target", session=session)
    if not target and not runner.remote:
        target = f"session:{session.id}"
    task = await queue_task(harness, prompt, session=session, deliver=target, start=True)
    started.set({**started.get(), task.id: runner.name})
    ending = "Its result will be delivered." if target else "task_status will have its result."
    return f"Started task {task.id}. {ending}"


@tool(effects=[])
async def task_status(
    session: Session, id: Annotated[str, "Leave it out to list them all."] = ""
) -> str:
    """Show the status and result of a background task that this session started."""
    harness, started = session.harness, session.state(_STARTED).get()
    if not id:
        runners = [await find_runner(harness, name) for name in sorted(set(started.values()))]
        tasks = [task for runner in runners for task in await runner.tasks() if task.id in started]
        return listing(tasks) or "This session has started no tasks."
    if id not in started:
        raise ToolError(f"this session started no task {id!r:.80}. Leave out id to list them.")
    return details(harness, await (await find_runner(harness, started[id])).get(id))
