"""What has happened in the current turn."""

import os
from collections.abc import Iterable
from typing import Annotated

from msgspec import Meta, Struct

from harmless_hookspecs import (
    Effect,
    Record,
    Reply,
    Run,
    Session,
    StateKey,
    Todo,
    ToolResult,
    Write,
    hookspec,
    is_inside,
)

_PROSE = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".txt")
_PROSE_NAMES = ("readme", "license", "licence", "notice", "authors", "changelog", "copying")
_CODE_IN_TXT = ("requirements", "constraints", "cmakelists")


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
    def checks_to_follow(session: Session) -> bool | None:
        """Answer True if a command runs the checks once this turn ends, and reports on them."""

    @staticmethod
    @hookspec
    def may_stay_silent(session: Session) -> bool | None:
        """Answer True if an empty reply is a proper end here, so that it is no failure."""


class Ran(Struct):
    run: Run
    exit_code: int | None
    job: str | None


class Watch(Struct):
    todos_at_start: tuple[Todo, ...] = ()
    calls: set[str] = set()
    """The ids of those in the latest reply that made any."""
    effects: dict[str, tuple[Effect, ...]] = {}
    """Of the calls that passed the gate and whose results have yet to come."""
    last_words: str = ""
    """What may be the model's answer, if it has done only its bookkeeping since."""
    stalls: int = 0
    """Replies in a row that were empty or only announced a step."""
    wrote: bool = False
    edited: bool = False
    """A file of the project that is not prose."""
    since_edit: list[Ran] = []
    nudges: list[str] = []
    """The cause of each. The same cause draws no second nudge."""
    report: str = ""

    def hear_reply(self, reply: Reply) -> None:
        if reply.calls:
            self.calls = {call.id for call in reply.calls}
            self.last_words, self.stalls = reply.text.strip(), 0

    def hear_result(
        self, session: Session, result: ToolResult, effects: tuple[Effect, ...]
    ) -> None:
        runs = [effect for effect in effects if isinstance(effect, Run)]
        written = [effect.path for effect in effects if isinstance(effect, Write)]
        # A command that fails may have written first.
        if written and (runs or not result.is_error):
            self.wrote = True
            redirected = bool(runs) and all(map(is_log, written))
            if not redirected and any(_is_code(session, path) for path in written):
                self.edited = True
                self.since_edit.clear()
        self.hear_runs(result, effects)

    def hear_runs(self, result: ToolResult, effects: tuple[Effect, ...]) -> None:
        code, job = result.details.get("exit_code"), result.details.get("job")
        if self.edited:
            self.since_edit += [Ran(run, code, job) for run in effects if isinstance(run, Run)]


WATCH = StateKey[Watch]("supervisor.watch", Watch, Watch, "process")


def is_log(path: str) -> bool:
    return path.endswith((".log", ".out")) or path.startswith("/dev/")


def _is_code(session: Session, path: str) -> bool:
    name = os.path.basename(path).lower()
    prose = name in _PROSE_NAMES or (name.endswith(_PROSE) and not name.startswith(_CODE_IN_TXT))
    return not prose and is_inside(path, [session.cwd]) and not os.path.isdir(path)
