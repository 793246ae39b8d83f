"""What has happened in the current turn, and whether the model goes round in circles.

A call repeats when its arguments and its result are both as before. Any call that brings something
new starts the count again, so tests that are rerun after each different edit never count.
"""

import json
import os
from collections import Counter
from collections.abc import Iterable
from typing import Annotated

from msgspec import Meta, Struct, field

from harmless_hookspecs import (
    Effect,
    Notice,
    Record,
    Reply,
    Run,
    Session,
    StateKey,
    Todo,
    ToolCall,
    ToolResult,
    Write,
    background_jobs,
    hookspec,
    is_inside,
)

_PROSE = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".txt")
_PROSE_NAMES = ("readme", "license", "licence", "notice", "authors", "changelog", "copying")
_CODE_IN_TXT = ("requirements", "constraints", "cmakelists")
_TRIES_AFTER_WARNING = 2


class SupervisorSettings(Record, frozen=True):
    max_nudges: Annotated[int, Meta(ge=0)] = 3
    max_repeats: Annotated[int, Meta(ge=0)] = 5
    checks: tuple[Annotated[str, Meta(pattern=r"\S")], ...] = ()


class Specifications:
    @staticmethod
    @hookspec
    def project_checks(session: Session) -> Iterable[str] | None:
        """Name shell commands that verify an edit. Every answer counts.

        It is called when the model stops after editing files.
        """

    @staticmethod
    @hookspec
    def may_stay_silent(session: Session) -> bool | None:
        """Answer True if an empty reply is a proper end here, so that it draws no nudge."""


class Ran(Struct):
    run: Run
    exit_code: int | None
    job: str | None


class Watch(Struct):
    todos_at_start: tuple[Todo, ...] = ()
    calls: dict[str, ToolCall] = {}
    """Those of the latest reply that made any."""
    effects: dict[str, tuple[Effect, ...]] = {}
    """Of the calls that passed the gate and whose results have yet to come."""
    spoke_last: bool = False
    """The model has said something and done only its bookkeeping since."""
    refused: bool = False
    wrote: bool = False
    edited: bool = False
    """A file of the project that is not prose."""
    since_edit: list[Ran] = []
    jobs: set[str] = set()
    nudges: list[str] = []
    """The cause of each. The same cause draws no second nudge."""
    report: str = ""

    def hear_reply(self, reply: Reply) -> None:
        if reply.calls:
            self.calls = {call.id: call for call in reply.calls}
            self.spoke_last = bool(reply.text.strip())

    def hear_result(
        self, session: Session, result: ToolResult, effects: tuple[Effect, ...]
    ) -> None:
        runs = [effect for effect in effects if isinstance(effect, Run)]
        written = [effect.path for effect in effects if isinstance(effect, Write)]
        # A command that fails may have written first.
        if written and (runs or not result.is_error):
            self.wrote = True
            redirected = bool(runs) and all(path.endswith((".log", ".out")) for path in written)
            if not redirected and any(_is_code(session, path) for path in written):
                self.edited = True
                self.since_edit.clear()
        job = result.details.get("job")
        if job:
            self.jobs.add(job)
        if self.edited:
            self.since_edit += [Ran(run, result.details.get("exit_code"), job) for run in runs]


WATCH = StateKey[Watch]("supervisor.watch", Watch, Watch, "process")


def has_live_job(session: Session, among: set[str] | None = None) -> bool:
    return any(
        job.running and (among is None or job.id in among) for job in background_jobs(session)
    )


def _is_code(session: Session, path: str) -> bool:
    name = os.path.basename(path).lower()
    prose = name in _PROSE_NAMES or (name.endswith(_PROSE) and not name.startswith(_CODE_IN_TXT))
    return not prose and is_inside(path, [session.cwd]) and not os.path.isdir(path)


class Repeats(Struct):
    seen: set[int] = set()
    counts: Counter[int] = field(default_factory=Counter)
    """Since the last new thing."""
    this_step: set[int] = set()
    """Twins in one reply count once, since the model has seen neither's result."""
    warned: bool = False
    stop: str = ""


REPEATS = StateKey[Repeats]("supervisor.repeats", Repeats, Repeats, "process")


def count(
    session: Session, call: ToolCall, result: ToolResult, effects: tuple[Effect, ...]
) -> None:
    most = session.harness.settings(SupervisorSettings).max_repeats
    if not most or _is_waiting(session, result, effects):
        return
    repeats = session.state(REPEATS).get()
    arguments = json.dumps(call.arguments, sort_keys=True)
    mark = hash((call.name, arguments, call.malformed, result.text, result.images))
    if mark in repeats.this_step:
        return
    repeats.this_step.add(mark)
    if mark not in repeats.seen:
        repeats.seen.add(mark)
        repeats.counts.clear()
        repeats.warned, repeats.stop = False, ""
    repeats.counts[mark] += 1
    times = repeats.counts[mark]
    name = call.arguments.get("name", call.name) if call.name == "call_tool" else call.name
    what = f"made the same {name} call {times} times with the same result"
    if times >= most and repeats.warned:
        repeats.stop = f"Stopped, because the model {what}. Tell it what to try instead."
    elif times >= max(most - _TRIES_AFTER_WARNING, 2) and not repeats.warned:
        repeats.warned = True
        session.emit(Notice(f"The model has {what}. It was told to change course."))
        session.post(
            f"You have {what}. Try something else, or tell the user what blocks you. "
            "If you keep repeating it, the turn will be stopped."
        )


def _is_waiting(session: Session, result: ToolResult, effects: tuple[Effect, ...]) -> bool:
    if "job" in result.details:
        return "exit_code" not in result.details
    sleeps = any(isinstance(e, Run) and "sleep" in e.command.split() for e in effects)
    return sleeps and has_live_job(session)
