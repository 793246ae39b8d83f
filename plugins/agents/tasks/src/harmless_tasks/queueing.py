"""Checking a task and handing it to a runner."""

import os
from typing import cast

from msgspec import to_builtins

from harmless_hookspecs import (
    ConfigError,
    HarmlessError,
    Harness,
    Restrictions,
    Session,
    did_you_mean,
    replace,
    to_json,
)

from .delivery import check_target
from .hooks import TaskRunner
from .record import Task, new_task_id
from .revision import find_revision
from .settings import MARK, UNATTENDED, TaskSettings

LONGEST_PROMPT = 1_000_000


async def find_runner(harness: Harness, name: str | None = None) -> TaskRunner:
    """The runner with this name, or the one that the settings choose."""
    name = name or harness.settings(TaskSettings).runner
    runners = await harness.hooks.merge("register_task_runners", object, harness=harness)
    if name not in runners:
        raise ConfigError(
            f"There is no task runner {name!r}.{did_you_mean(name, runners)} "
            f"The runners are: {', '.join(sorted(runners))}. A plugin can add others."
        )
    return cast(TaskRunner, runners[name])


def refuse_nesting(session: Session | None) -> None:
    if os.environ.get(MARK) or (session and session.state(UNATTENDED).get()):
        raise HarmlessError("A background task cannot start another. Do the work in this one.")


async def restrictions_of(
    harness: Harness, session: Session | None = None, *, remote: bool = False
) -> Restrictions:
    """What binds the session, or else the command line, fit to be stored.

    A session with a budget gives up half of what is left. Unless the work is `remote`, where the
    keys are, the model must be one that can be found.
    """
    refuse_nesting(session)
    harness.require_valid_settings()
    await harness.connections()  # Learns which secrets `scrub` must mask.
    restrictions = harness.restrictions()
    for held in restrictions.settings:
        if harness.scrub(text := to_json(held.value)) != text:
            raise ConfigError(f"The setting {held.key} holds a key, which a task must not store.")
    model = None if remote else await (session.model() if session else harness.find_model())
    if session:
        more = await harness.hooks.strict.collect("hand_over_state", session=session)
        restrictions = session.hand_over()
        for state in more:
            restrictions = replace(restrictions, state=restrictions.state | to_builtins(state))
    if model and not restrictions.setting("model"):
        restrictions = restrictions.with_setting("model", str(model))
    return restrictions


async def queue_task(
    harness: Harness,
    prompt: str,
    *,
    session: Session | None = None,
    restrictions: Restrictions | None = None,
    deliver: str | None = None,
    start: bool = False,
    runner: str | None = None,
    repository: str | None = None,
    commit: str | None = None,
    task_id: str | None = None,
) -> Task:
    """Queue a prompt in the harness's project, or with `start` set it going. Returns at once.

    It is bound by `restrictions`, or else as the session or the command line is. A caller that
    must find the task again after a crash stores a `new_task_id()` first, and gives it here.
    """
    refuse_nesting(session)
    if not prompt.strip():
        raise ConfigError('The prompt is empty. Say what to do, such as "fix the failing test".')
    if len(prompt) > LONGEST_PROMPT:
        raise ConfigError("The prompt is over 1 MB. Put it in a file and name that instead.")
    chosen = await find_runner(harness, runner)
    if chosen.remote:
        folder = session.cwd if session else harness.project
        repository, commit = await find_revision(harness, folder, repository, commit)
    elif repository or commit:
        raise ConfigError(
            f"The runner {chosen.name} works in this folder. --repo and --commit are for a "
            "remote one, which --runner chooses."
        )
    target = None if deliver is None else await check_target(harness, deliver)
    restrictions = restrictions or await restrictions_of(harness, session, remote=chosen.remote)
    task = Task(
        id=task_id or new_task_id(),
        prompt=harness.scrub(prompt),
        directory=str(harness.project) if harness.has_project else None,
        runner=chosen.name,
        deliver=target,
        repository=repository,
        commit=commit,
        started_by=session.id if session else None,
        restrictions=restrictions,
    )
    return await chosen.submit(task, start=start)
