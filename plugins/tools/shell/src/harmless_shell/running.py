"""The tools, and what they tell the model."""

import asyncio
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import Act, Effect, Run, Session, ToolError, ToolResult, tool

from .directory import enter, leave, shell_directory
from .environment import without_editor_scripts
from .exports import Carried, with_exports
from .job import Job
from .jobs import describe_jobs, find_job, launch, send_to_background
from .keys import INTERRUPT, keys_of, type_keys, typing_effects
from .leftovers import fate, lifespan
from .matching import Matcher
from .settings import ShellSettings
from .watching import watched

_Seconds = Annotated[float, Meta(ge=0)]
_CHANGES_DIRECTORY = re.compile(r"\b(?:cd|pushd|popd)\b")
_EXPORTS = re.compile(r"\b(?:export|source)\b")
_ENDS_BY_SETTING_STATE = re.compile(
    r"(?:\A|[;&\n]) *(?:alias |set -|shopt |umask |ulimit )[^;&|\n]*\Z"
)
_WANTS_TERMINAL = re.compile(
    r"(?i)(?:not|no|n't|requires?|needs?|must be)(?: [\w-]+){0,4} (?:tty|terminal)\b|/dev/tty"
    r"|terminal (?:is required|prompts disabled)|inappropriate ioctl|EOF when reading|BdbQuit"
    r"|GetPassWarning"
)
# With no prompt to tell by, a program has fallen quiet after so many seconds of doing nothing.
_QUIET_AT_START, _QUIET_AFTER_KEYS = 5, 2
_WAIT_AFTER_KEYS = 30
_RELEASED = "The user does not want to wait for this command, so go on without its result"
_DUMB = "TERM is dumb. To try line editing or arrow keys, start it with TERM=xterm"


async def command_effect(session: Session, command: str, *, network: bool = False) -> Run:
    """What a tool declares before it gives this command to `start_job`."""
    return (await _effects(session, command, None, network, outside=False))[0]


async def _effects(
    session: Session, command: str, cwd: str | None, network: bool, outside: bool
) -> list[Run]:
    folder = str(_folder(session, cwd) if cwd else shell_directory(session))
    run = Run(command, folder, confinable=True, network=network, outside=outside)
    return [await with_exports(session, run)]


def _folder(session: Session, cwd: str) -> Path:
    if not (folder := session.resolve(cwd)).is_dir():
        raise ToolError(
            f"cwd {folder} is not a folder, so the command did not run. If only commands can see "
            "it, as in a sandbox's /tmp, begin the command with a cd instead."
        )
    return folder


@tool(effects=_effects, upfront=True)
async def run_shell(
    session: Session,
    command: str,
    timeout: Annotated[_Seconds | None, "seconds, then it becomes a job"] = None,
    background: bool = False,
    tty: bool = False,
    cwd: str | None = None,
    network: bool = False,
    outside: Annotated[bool, "ask to leave the sandbox"] = False,
) -> ToolResult:
    """Run bash. cd and exports carry over. No stdin unless tty. nohup what must outlive you."""
    start, notes = (_folder(session, cwd), []) if cwd else enter(session)
    carried = Carried(session, command)
    job = await launch(
        session, command, start, carried, background=background, network=network, tty=tty
    )
    notes += carried.notes
    if background:
        return _backgrounded(session, job, notes + _not_carried(job, moves=not cwd), "Running")
    wait, calm = timeout or session.harness.settings(ShellSettings).wait, False
    try:
        async with watched(session, job) as watch:
            if tty:
                calm = await job.wait_for_calm(wait, _QUIET_AT_START)
            else:
                await job.wait_for_shell(wait)
        if job.stopped:
            await job.wait()
    except asyncio.CancelledError:
        await job.stop("it was interrupted by the user")
    if job.exit_code is None and job.running:
        if watch.expired() or job.is_detached or (calm and job.at_prompt):
            job.let_stay()
        how = "Gone quiet, and now" if calm else f"Still running after {wait:g} s, now"
        how = f"{_RELEASED}. It runs" if watch.expired() else how
        return _backgrounded(session, job, notes + _not_carried(job, moves=not cwd), how)
    notes += _carry_over(session, job, carried, moves=not cwd)
    if job.running:
        return _backgrounded(session, job, notes, "What the command started is still running")
    return _result(job, [*notes, *fate(job)], job.exit_code)


def _carry_over(session: Session, job: Job, carried: Carried, *, moves: bool) -> list[str]:
    reports, notes = job.tree.reports, []
    if len(reports) > carried.may_change and not job.stopped:
        notes += leave(session, job.cwd, reports[-1].directory) if moves else []
        notes += carried.keep(reports[0], reports[-1]) if carried.may_change else []
    else:
        notes += _not_carried(job, moves=moves)
    if _ENDS_BY_SETTING_STATE.search(job.command.strip()[-500:]):
        notes.append("Each call is a new shell: aliases, functions and options do not carry over")
    return notes


def _not_carried(job: Job, *, moves: bool) -> list[str]:
    lost = []
    if moves and _CHANGES_DIRECTORY.search(job.command):
        lost.append(f"the directory is still {job.cwd}")
    if _EXPORTS.search(job.command):
        lost.append("its exports do not carry over")
    why = "It is a job" if job.running else "The shell did not reach its end"
    return [f"{why}, so {', and '.join(lost)}"] if lost else []


@tool(effects=[Act("read a job's output", read_only=True)], upfront=True)
async def shell_output(
    session: Session,
    id: str | int | None = None,
    timeout: _Seconds | None = None,
    pattern: str | None = None,
) -> ToolResult:
    """Read a job's output, waiting `timeout` seconds for its end or a regex. No id lists them."""
    if id in (None, ""):
        return ToolResult(describe_jobs(session))
    job = find_job(session, id or 0)
    notes = []
    async with watched(session, job) as watch:
        if pattern:
            wait = session.harness.settings(ShellSettings).wait if timeout is None else timeout
            notes.append(await _await_pattern(job, pattern, wait))
        elif job.tty:
            await job.wait_for_calm(timeout or 0, idle=float("inf"))
        else:
            await job.wait(timeout or 0)
    return _progress(job, [_RELEASED] if watch.expired() else notes)


async def _await_pattern(job: Job, pattern: str, timeout: float) -> str:
    matcher, loop = Matcher(pattern), asyncio.get_running_loop()
    deadline, pieces = loop.time() + timeout, [job.output.whole()]
    unfollow = job.follow(pieces.append)
    job.waiters += 1
    try:
        while True:
            text, is_last = "".join(pieces), not job.running or loop.time() >= deadline
            pieces.clear()
            # A prompt counts, though its line is not finished.
            found = await asyncio.to_thread(matcher.feed, f"{text}{job.output.unfinished}\n")
            if found or is_last:
                return (
                    f"The pattern matched: {found[-1]}" if found else "Nothing matched the pattern"
                )
            await job.wait(0.05)
    except TimeoutError:
        raise ToolError("the pattern took too long. Use one without nested repeats.") from None
    finally:
        job.waiters -= 1
        unfollow()


async def _typing(session: Session, id: str | int, text: str) -> list[Effect]:
    return await typing_effects(session, find_job(session, id), keys_of(text))


@tool(effects=_typing)
async def shell_input(
    session: Session,
    id: str | int,
    text: Annotated[str, "\\n is Enter, ^C is Ctrl-C, ^D is Ctrl-D"],
    timeout: _Seconds | None = None,
) -> ToolResult:
    """Type into a job that was started with tty, and read what it answers."""
    job, keys, notes = find_job(session, id), keys_of(text), []
    if not job.running:
        return _progress(job, [f"{job.id} had already ended, so nothing was typed"])
    if keys == INTERRUPT and not job.tty:
        await job.stop("it was interrupted")
        return _result(job, [], job.exit_code, expected=True)
    wait = timeout or _WAIT_AFTER_KEYS
    try:
        async with asyncio.timeout(wait):
            await type_keys(job, keys) if keys else None
    except (ConnectionError, TimeoutError):
        notes.append(f"{job.id} did not take the text")
    async with watched(session, job):
        await job.wait_for_calm(wait, _QUIET_AFTER_KEYS)
    if job.typed and job.running and keys[-1:].isprintable():
        notes.append('Enter was not pressed. If it is needed, send "\\n"')
    return _progress(job, notes)


@tool(effects=[])
async def shell_kill(session: Session, id: str | int) -> ToolResult:
    """Stop a background job and all that it started."""
    job = find_job(session, id)
    notes = [] if job.running else [f"{job.id} had already ended"]
    await job.stop()
    return _result(job, notes, job.exit_code, expected=True)


def _backgrounded(session: Session, job: Job, notes: Sequence[str], how: str) -> ToolResult:
    send_to_background(session, job)
    calls = [f'shell_input(id="{job.id}", text="...\\n") to type'] * job.tty
    calls += [f'shell_output(id="{job.id}", timeout=60) to wait'] * (not job.at_prompt)
    how = "Waiting for input" if job.background and job.at_prompt else how
    note = (
        f'{how} in the background. Use {", ".join(calls)}, or shell_kill(id="{job.id}") to stop '
        "it. You will be told when it ends"
    )
    dumb = [_DUMB] * (job.tty and "TERM=" not in job.command)
    return _result(job, [*notes, *fate(job), *lifespan(session, job), *dumb, note], job.exit_code)


def _progress(job: Job, notes: Sequence[str]) -> ToolResult:
    if not job.running:
        return _result(job, notes, job.exit_code)
    state = "waiting for input" if job.at_prompt else job.status
    return _result(job, [*notes, f"{job.id} is {state}"], exit_code=None)


def _result(
    job: Job, notes: Sequence[str], exit_code: int | None, *, expected: bool = False
) -> ToolResult:
    if job.stopped:
        notes = [*notes, f"Stopped: {job.stopped}"]
    output = without_editor_scripts(job.output.take().rstrip("\n"))
    failed = bool(exit_code or job.stopped) and not expected
    wants_terminal = output.endswith("(Pdb) ") or (
        failed and _WANTS_TERMINAL.search(output[-2000:])
    )
    if wants_terminal and not job.tty:
        notes = [*notes, "It had no terminal and no input. To type into it, send it with tty=true"]
    lines = [output] if output else []
    lines += [f"[{note}]" for note in (*notes, *job.remarks(output, failed))]
    details: dict[str, int | str] = {"job": job.id} if job.id else {}
    if exit_code is not None:
        lines.append(f"Exit code: {exit_code}")
        details["exit_code"] = exit_code
    return ToolResult("\n".join(lines), is_error=failed, details=details)
