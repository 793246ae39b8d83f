"""Whether a command needs a question, and at which level it then runs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from msgspec import Struct

from harmless_hookspecs import (
    Approval,
    Ask,
    ConfigError,
    Deny,
    Effect,
    Read,
    Run,
    Session,
    ToolCall,
    ToolError,
    Write,
    is_inside,
    replace,
    workspace_folders,
)

from .choosing import choose_backend
from .levels import (
    Level,
    SandboxSettings,
    held_to,
    least_level,
    named_level,
    runs_unasked,
    sandbox_level,
)
from .policy import extra_folders
from .state import APPROVED


class Terms(Struct):
    """How the commands of one call run."""

    call: ToolCall
    level: Level
    only_reads: bool = False
    has_yes: bool = False
    """A person approved it, or the mode is a standing yes, so it inherits every variable."""
    reads: tuple[str, ...] = ()
    wanted_out: bool = False


_UNDER_WAY = ContextVar[dict[str, Terms] | None]("under_way", default=None)


async def mark(session: Session, effects: Sequence[Effect]) -> list[Effect]:
    leaves = held_to(session) == "off" and any(run.outside for run in confinable_runs(effects))
    if leaves or not await _can_hold(session):
        marks = {"unguarded": True}
    elif runs_unasked(session):
        marks = {"confined": True}
    else:
        folders = [*workspace_folders(session), session.folder]
        at_home = all(is_inside(e.path, folders) for e in effects if isinstance(e, Read))
        marks = {"confined": at_home and _only_reads(effects)}
    return [replace(e, **marks) if isinstance(e, Run) and e.confinable else e for e in effects]


async def confines_any_command(session: Session, *, outside: bool) -> bool:
    level = sandbox_level(session)
    if level == "off" or (outside and held_to(session) == "off"):
        return False
    return runs_unasked(session) and await _can_hold(session)


def held_back(session: Session, effects: Sequence[Effect]) -> Ask | Deny | None:
    """What `sandbox.at_least` and `sandbox.may_leave` have against a call."""
    runs, least = confinable_runs(effects), least_level(session)
    if any(run.outside and run.unguarded for run in runs):
        if session.harness.settings(SandboxSettings).may_leave:
            return Ask("It asks to leave the sandbox.")
        return Deny("no command may leave the sandbox; see `harmless config show sandbox`.")
    if least == "off":
        return None
    why = f"sandbox.at_least is {least}; `harmless config show sandbox` says who set it"
    if any(run.unguarded for run in runs):
        return Ask(f"No sandbox can hold it, and {why}.")
    lifted = f"{why}. /sandbox or --sandbox lifts that"
    if runs:
        # In `ask`, a rule would otherwise let it write in the workspace.
        writes = least == "read-only" and not (runs_unasked(session) or _only_reads(effects))
        return Ask(f"It may write, and {lifted}.") if writes else None
    if least == "workspace-write" and not runs_unasked(session):
        return None
    writable = workspace_folders(session) if least == "workspace-write" else []
    writable += extra_folders(session) if writable else []
    if any(isinstance(e, Write) and not is_inside(e.path, writable) for e in effects):
        return Ask(f"It writes where commands cannot, as {lifted}.")
    return None


def with_consequence(session: Session, question: Approval) -> Approval | None:
    """Where commands are confined as a rule, say that this one will not be."""
    unguarded = any(run.unguarded for run in confinable_runs(question.effects))
    stays = named_level(session) or least_level(session) != "off"
    if unguarded or (sandbox_level(session) == "workspace-write" and not stays):
        return replace(question, text=f"{question.text} It will run unconfined.")
    return None


async def is_traced(session: Session, call: ToolCall, effects: Sequence[Effect]) -> bool:
    if any(isinstance(effect, Run) and not effect.confinable for effect in effects):
        return False
    confined = _terms(session, call, effects).level != "off"
    return confined and (await choose_backend(session.harness)).traces


@contextmanager
def judged(session: Session, call: ToolCall, effects: Sequence[Effect]) -> Iterator[None]:
    under_way = {session.id: _terms(session, call, effects)}
    session.state(APPROVED).get().discard(call.id)
    token = _UNDER_WAY.set(under_way)
    try:
        yield
    finally:
        under_way.clear()  # Tasks that the call started keep the context.
        _UNDER_WAY.reset(token)


def terms_for(session: Session, command: str) -> Terms:
    """A command that starts with no call under way has had no yes."""
    if terms := (_UNDER_WAY.get() or {}).get(session.id):
        return terms
    call = ToolCall("", "run_shell", {"command": command})
    return _terms(session, call, [Run(command, confinable=True)])


def _terms(session: Session, call: ToolCall, effects: Sequence[Effect]) -> Terms:
    runs, named, level = confinable_runs(effects), named_level(session), sandbox_level(session)
    if level == "off" and any(run.confined for run in runs):
        raise ToolError("the sandbox was turned off after it was judged. Send it again.")
    has_yes = call.id in session.state(APPROVED).get() or (level == "off" and not named)
    if any(run.unguarded for run in runs) and held_to(session) == "off":
        return Terms(call, "off", has_yes=has_yes)
    only_reads = _only_reads(effects)
    if not named and has_yes:
        level = "off" if least_level(session) == "off" else "workspace-write"
    elif not (runs_unasked(session) or only_reads):
        level = "workspace-write"  # In `ask`, a rule or an earlier answer has allowed it.
    reads = tuple(effect.path for effect in effects if isinstance(effect, Read))
    wanted_out = any(run.outside for run in runs)
    return Terms(call, level, only_reads, has_yes and level == "off", reads, wanted_out)


async def _can_hold(session: Session) -> bool:
    try:
        await choose_backend(session.harness)
    except ConfigError as error:
        if named_level(session):
            raise
        session.harness.warn(f"{error} Until then every command asks first.")
        return False
    return True


def confinable_runs(effects: Sequence[Effect]) -> list[Run]:
    return [effect for effect in effects if isinstance(effect, Run) and effect.confinable]


def _only_reads(effects: Sequence[Effect]) -> bool:
    writes = any(isinstance(effect, Write) for effect in effects)
    return not writes and all(run.read_only for run in confinable_runs(effects))
