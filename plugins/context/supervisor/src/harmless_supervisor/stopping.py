"""Whether a turn has ended properly. In doubt, it has."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from harmless_cmdline import Command, analyse
from harmless_hookspecs import (
    TODOS,
    HarmlessError,
    Notice,
    Reply,
    Session,
    ToolCall,
    background_jobs,
    in_mode,
    is_one_shot,
)

from .stalls import after_stall
from .watch import Ran, SupervisorSettings, Watch

_ASKS = (
    r"[?\uff1f\u061f](?:[\s*_\"')]|$)|\uff1f"
    r"|(?i:let me know|please (?:confirm|provide|tell|choose))"
)
_ENDING = 600
_AGAIN = "Only your last reply is passed on, so make that the whole answer."


class Check(Struct, frozen=True):
    command: str
    ran: Ran | None
    """Its latest run."""


class _Nudge(NamedTuple):
    cause: str
    for_user: str
    for_model: str


async def review(
    session: Session, watch: Watch, reply: Reply, refused: Sequence[ToolCall]
) -> str | None:
    checks = []
    if watch.edited and not session.parent:
        checks = await checks_since_edit(session, watch)
    most = session.harness.settings(SupervisorSettings).max_nudges
    try:
        if note := await after_stall(session, watch, reply, refused, most):
            return note
    except HarmlessError:
        _tell_of(session, watch, checks)
        raise
    # What is left undone may be the very thing that was refused.
    at_rest = refused or re.search(_ASKS, reply.text[-_ENDING:]) or in_mode(session, "plan")
    due = (
        []
        if at_rest
        else [n for n in _nudges(session, watch, checks) if n.cause not in watch.nudges]
    )
    if due := due[: max(most - len(watch.nudges), 0)]:
        watch.nudges += [nudge.cause for nudge in due]
        reasons = " and ".join(nudge.for_user for nudge in due)
        session.emit(Notice(f"The model stopped with {reasons}, and was asked to go on.", "info"))
        return "\n\n".join([*(nudge.for_model for nudge in due), *[_AGAIN] * is_one_shot(session)])
    _tell_of(session, watch, checks)
    return None


def _tell_of(session: Session, watch: Watch, checks: list[Check]) -> None:
    if checks:
        text, passed = report(session, checks)
        if text != watch.report:
            watch.report = text
            session.emit(Notice(text, "info" if passed else "warning"))


def _nudges(session: Session, watch: Watch, checks: list[Check]) -> Iterator[_Nudge]:
    todos = session.state(TODOS).get()
    left = [todo for todo in todos if todo.is_open]
    # An older turn's list, or one that was only drawn up, is not work that was dropped.
    begun = watch.wrote or any(todo.status != "pending" for todo in todos)
    if left and begun and todos != watch.todos_at_start:
        items = "\n".join(f"{todo.id}: {todo.content}" for todo in left)
        advice = "Finish them, update the list, or tell the user why you stop."
        cause = f"todos {[todo.id for todo in left]}"
        yield _Nudge(cause, "open to-dos", f"These to-dos are still open:\n{items}\n{advice}")
    if missing := ", ".join(f"`{check.command}`" for check in checks if not check.ran):
        text = f"Not run since your last edit: {missing}. Run that now, or tell the user why not."
        yield _Nudge("checks", "unchecked edits", text)


async def checks_since_edit(session: Session, watch: Watch) -> list[Check]:
    if any(await session.harness.hooks.collect("checks_to_follow", session=session)):
        return []
    named = await session.harness.hooks.collect("project_checks", session=session)
    own = session.harness.settings(SupervisorSettings).checks
    return [
        Check(command, next((r for r in reversed(watch.since_edit) if _covers(r, command)), None))
        for command in dict.fromkeys([*own, *(command for answer in named for command in answer)])
    ]


def report(session: Session, checks: list[Check]) -> tuple[str, bool]:
    """A line for the user, and whether every check passed."""
    jobs = {job.id: job.exit_code for job in background_jobs(session)}
    parts, passed = [], True
    for check in checks:
        if (ran := check.ran) is None:
            code = None
            parts.append(f"`{check.command}` did not run")
        else:
            code = jobs.get(ran.job or "", ran.exit_code)
            ending = "has not finished" if code is None else f"exited with {code}"
            # The whole line, since the exit code of `pytest | tail` is not pytest's.
            parts.append(f"`{' '.join(ran.run.command.split())}` {ending}")
        passed &= code == 0
    return f"Checks after the last edit: {'; '.join(dict.fromkeys(parts))}.", passed


def _covers(ran: Ran, check: str) -> bool:
    """Whether the line runs each program of the check, perhaps with more arguments."""
    found = list(_programs(ran.run.command, ran.run.cwd))
    wanted = _programs(check, ran.run.cwd)
    return all(any(words[: len(start)] == start for words in found) for start in wanted)


def _programs(line: str, cwd: str) -> Iterator[tuple[str, ...]]:
    return (_words(c) for c in analyse(line, cwd).commands if c.words and not c.launches)


def _words(command: Command) -> tuple[str, ...]:
    program, rest = command.program or command.words[0], command.words[1:]
    return rest[1:] if program.startswith("python") and rest[:1] == ("-m",) else (program, *rest)
