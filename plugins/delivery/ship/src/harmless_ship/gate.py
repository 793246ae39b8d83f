"""Running git and gh as calls that rules, modes and plan mode judge."""

import shlex
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

import msgspec

from harmless_hookspecs import (
    HarmlessError,
    Record,
    Run,
    Session,
    StateKey,
    ToolCall,
    Unapproved,
    Value,
    printable,
)
from harmless_process import find_program, run

_SHIP = ToolCall("", "ship")
_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_UNATTENDED = {"GIT_TERMINAL_PROMPT": "0", "GH_PROMPT_DISABLED": "1", "NO_COLOR": "1"}
T = TypeVar("T")

_FIELDS = "--json=url,title,state,isDraft,reviewDecision,mergeable,statusCheckRollup"
_PASSED = ("SUCCESS", "NEUTRAL", "SKIPPED")
_PENDING = ("", "PENDING", "EXPECTED")


class ShipSettings(Record, frozen=True):
    unscanned: tuple[str, ...] = ()
    """Globs, from the repository's root, of files that may hold markers or sample keys."""
    timeout: float = 600
    """Seconds for one git or gh command, with its hooks."""


AT_WORK = StateKey[bool]("ship.at_work", bool, bool, "process")

AGREED: ContextVar[frozenset[str]] = ContextVar("ship.agreed", default=frozenset())
"""The command lines that the user of this task has said yes to in advance."""


class Refused(HarmlessError):
    """The gate did not let a command run."""


class Unanswered(Refused, Unapproved):
    pass


def unapproved(line: str, yes: bool) -> Unanswered:
    hint = "A rule wants a person's answer: run it in a terminal." if yes else "Add --yes."
    return Unanswered(printable(f"Nobody is here to approve `{line}`. {hint}"))


@contextmanager
def agreed(*lines: str) -> Iterator[None]:
    """Answer yes for these command lines, unless a rule wants a person's answer."""
    token = AGREED.set(frozenset(lines))
    try:
        yield
    finally:
        AGREED.reset(token)


async def through_gate(
    session: Session,
    line: str,
    work: Callable[[], Awaitable[str]],
    *,
    yes: bool,
    preview: str = "",
) -> str:
    """Do `work` if the shell line that it amounts to may run."""
    at_work = session.state(AT_WORK)
    if at_work.get() or session.busy:
        raise Refused("The session is at work. Wait for it to finish, or stop it.")
    at_work.set(True)
    try:
        await _authorise(session, line, yes, preview)
        return await work()
    finally:
        at_work.set(False)


async def _authorise(session: Session, line: str, yes: bool, preview: str) -> None:
    try:
        with agreed(*[line] * yes):
            await session.authorise([Run(line)], call=_SHIP, detail=printable(preview))
    except Unapproved:
        raise unapproved(line, yes) from None
    except HarmlessError as error:
        reason = printable(session.harness.scrub(str(error)))
        raise Refused(reason[:1].upper() + reason[1:]) from None


async def execute(session: Session, name: str, *words: str, input: bytes = b"") -> str:
    """Run a program as the user would, so with git's hooks. Call it inside `through_gate`."""
    harness = session.harness
    if not (program := find_program(name)):
        raise HarmlessError(f"This needs {name} on PATH. Install it.")
    seconds = harness.settings(ShipSettings).timeout
    inherited = {k: v for k, v in harness.child_environment().items() if k not in _LOCATIONS}
    done = await run(
        program,
        *words,
        env=inherited | _UNATTENDED,
        cwd=session.cwd,
        input=input,
        timeout=seconds,
        stop_at_limit=False,
        leave_running=True,  # A credential cache or a signing agent stays behind.
    )
    if done.timed_out:
        raise HarmlessError(f"{name} was stopped after {seconds:g} s. Raise ship.timeout.")
    if done.code:
        said = harness.scrub((done.output + done.errors).decode(errors="replace")).strip()
        raise HarmlessError(f"{name} {words[0]} failed: {printable(said[-2000:])}")
    return done.output.decode(errors="replace")


class _Check(Value, frozen=True):
    """A check run has a name and a conclusion, and a commit status a context and a state."""

    name: str | None = None
    conclusion: str | None = None
    context: str | None = None
    state: str | None = None


class _Reported(Value, frozen=True, rename="camel"):
    url: str
    state: str
    title: str = ""
    is_draft: bool = False
    review_decision: str | None = None
    mergeable: str | None = None
    status_check_rollup: list[_Check] | None = None


class PullRequest(Value, frozen=True):
    url: str
    title: str
    state: str
    review: str
    mergeable: str
    checks: str
    failing: tuple[str, ...]

    def __str__(self) -> str:
        failing = f" ({', '.join(self.failing)})" if self.failing else ""
        return printable(
            f"{self.title}\n{self.url}\nState: {self.state}\nChecks: {self.checks}{failing}\n"
            f"Review: {self.review}\nMerge: {self.mergeable}"
        )


async def view(session: Session, url: str) -> PullRequest:
    return _summarised(await _ask(session, _Reported, "view", _FIELDS, "--", url))


async def open_for(session: Session, branch: str) -> PullRequest | None:
    # Not `pr view`, which takes a branch named 12 for pull request 12.
    found = await _ask(session, list[_Reported], "list", f"--head={branch}", _FIELDS)
    return _summarised(found[0]) if found else None


async def _ask(session: Session, shape: type[T], *words: str) -> T:
    line = shlex.join(["gh", "pr", *words])
    if not find_program("gh"):
        raise HarmlessError(printable(f"gh is not installed. Where it is, run:\n{line}"))
    output = await through_gate(
        session, line, lambda: execute(session, "gh", "pr", *words), yes=True
    )
    try:
        return msgspec.json.decode(output, type=shape)
    except msgspec.DecodeError as error:
        raise HarmlessError(f"gh's answer cannot be read ({error}). Try updating gh.") from None


def _summarised(reported: _Reported) -> PullRequest:
    results = [
        (check.name or check.context or "unnamed", check.conclusion or check.state or "")
        for check in reported.status_check_rollup or ()
    ]
    failing = tuple(name for name, result in results if result not in (*_PASSED, *_PENDING))
    pending = any(result in _PENDING for _, result in results)
    return PullRequest(
        reported.url,
        reported.title,
        "draft" if reported.is_draft and reported.state == "OPEN" else reported.state.lower(),
        (reported.review_decision or "none").lower().removeprefix("review_").replace("_", " "),
        (reported.mergeable or "unknown").lower(),
        "failing" if failing else "pending" if pending else "passing" if results else "none",
        failing,
    )
