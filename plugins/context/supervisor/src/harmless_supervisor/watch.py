"""What has happened in the current turn."""

import os

from msgspec import Struct

from harmless_hookspecs import (
    Effect,
    Reply,
    Run,
    Session,
    StateKey,
    Todo,
    ToolCall,
    ToolResult,
    Write,
    background_jobs,
    is_inside,
)

_PROSE = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".txt")
_PROSE_NAMES = ("readme", "license", "licence", "notice", "authors", "changelog", "copying")
_CODE_IN_TXT = ("requirements", "constraints", "cmakelists")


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
