"""Checking a task and handing it to a runner, for a command or for the model."""

import os
import re
from pathlib import Path
from typing import Annotated, cast

from msgspec import to_builtins

from harmless_hookspecs import (
    Act,
    ConfigError,
    HarmlessError,
    Harness,
    Restrictions,
    Session,
    StateKey,
    ToolError,
    did_you_mean,
    replace,
    to_json,
    tool,
)
from harmless_process import GitError, GitFailed, run_git

from .delivery import check_target
from .hooks import TaskRunner
from .record import Task, details, listing, new_task_id
from .settings import MARK, UNATTENDED, TaskSettings

LONGEST_PROMPT = 1_000_000
_WITH_CREDENTIAL = re.compile(r"(https?://[^/]*|[\w+]+://[^/]*:[^/]*)@", re.IGNORECASE)
_STARTED = StateKey[dict[str, str]]("tasks.started", dict[str, str], dict, "session")
"""The runner of each task that the model started."""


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
        repository, commit = await _find_revision(harness, folder, repository, commit)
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
        project_key=harness.project_key if harness.has_project else None,
        runner=chosen.name,
        deliver=target,
        repository=repository,
        commit=commit,
        started_by=session.id if session else None,
        restrictions=restrictions,
    )
    return await chosen.submit(task, start=start)


async def _find_revision(
    harness: Harness, folder: Path, repository: str | None, commit: str | None
) -> tuple[str, str]:
    """Where a remote task starts: by default, the folder's `origin` and its HEAD."""
    for given in filter(None, (repository, commit)):
        if given.startswith("-") or not given.isprintable():
            raise ConfigError(f"{given!r:.100} is neither a git URL nor a commit.")
    if repository and not commit:
        raise ConfigError("--repo needs --commit, to say where in it the task starts.")
    if not repository:
        repository = await _git(harness, folder, "remote", "get-url", "origin")
        commit = await _git(
            harness, folder, "rev-parse", "--verify", f"{commit or 'HEAD'}^{{commit}}"
        )
    if not (repository and commit):
        raise ConfigError(
            f"A remote task starts from a commit that workers can fetch, and {folder} has no "
            f"{'such commit' if repository else 'remote called origin'}. "
            "Pass --repo URL --commit ID."
        )
    if _WITH_CREDENTIAL.match(repository) or harness.scrub(repository) != repository:
        raise ConfigError(
            "The repository's URL holds a credential, which a task must not store. Pass --repo "
            "with a plain URL, and give the workers their own access."
        )
    return repository, commit


async def _git(harness: Harness, folder: Path, *arguments: str) -> str | None:
    try:
        return (await run_git(harness, folder, *arguments)).decode(errors="replace").strip()
    except GitFailed:
        return None
    except (GitError, FileNotFoundError):
        raise ConfigError("git is not installed. Pass --repo URL --commit ID.") from None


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
    if prompt.startswith("/"):  # After a space it is text, and no command that the user typed.
        prompt = f" {prompt}"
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
