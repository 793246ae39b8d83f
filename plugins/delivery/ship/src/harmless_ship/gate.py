"""Running git and gh as calls that rules, modes and plan mode judge."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from harmless_hookspecs import (
    HarmlessError,
    Record,
    Run,
    Session,
    StateKey,
    ToolCall,
    Unapproved,
    printable,
)
from harmless_process import find_program, run

_SHIP = ToolCall("", "ship")
_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_UNATTENDED = {"GIT_TERMINAL_PROMPT": "0", "GH_PROMPT_DISABLED": "1", "NO_COLOR": "1"}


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
