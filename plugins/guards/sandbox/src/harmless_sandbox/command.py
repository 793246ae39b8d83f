"""`harmless sandbox` and `/sandbox`"""

import click

from harmless_hookspecs import CommandContext, ConfigError, Value, Withheld, is_inside, replace
from harmless_permissions import configured_mode, project_folders
from harmless_plumbing import Shown, Verb

from .choosing import choose_backend
from .levels import (
    BY_MODE,
    CHOSEN,
    LEVELS,
    Choice,
    Level,
    SandboxSettings,
    held_to,
    named_level,
    sandbox_level,
    strictest,
)
from .policy import configured_folders, session_policy

_NEVER_ENFORCED = (
    "What is sent to a host that you have allowed",
    "What the project's own files do when you run them later",
    "Tools other than shell commands, and the use of memory, processor and disk",
)
_IN_GIT = (".git/hooks", ".git/config")
_UNNAMED = (
    "The mode decides: read-only in ask, workspace-write from accept-edits up, and off in "
    "always-approve or for a command that you say yes to."
)


class Status(Value, frozen=True):
    level: Level
    named: bool
    """Otherwise it goes with the permission mode."""
    backend: str | None = None
    problem: str | None = None
    writable: tuple[str, ...] = ()
    protected: tuple[str, ...] = ()
    enforced: tuple[str, ...] = ()
    not_enforced: tuple[str, ...] = ()
    at_least: Level = "off"


@click.command(cls=Verb)
@click.argument(
    "level",
    required=False,
    type=click.Choice(["auto", *LEVELS], case_sensitive=False),
    metavar="[LEVEL]",
)
async def sandbox(context: CommandContext, level: Choice) -> Shown:
    """Show how shell commands are confined, or change this session's level.

    LEVEL is auto, off, workspace-write or read-only.
    """
    if level:
        await _change(context, level)
    least = context.harness.settings(SandboxSettings).at_least
    status = replace(await _status(context), at_least=least)
    return Shown(status, _describe(status), 1 if status.problem and status.level != "off" else 0)


async def _change(context: CommandContext, level: Choice) -> None:
    session = context.session
    if session is None:
        raise ConfigError(
            f"There is no session to change. Start one with `harmless --sandbox {level}`, or make "
            f"it the default with `harmless config set sandbox.level {level}`."
        )
    floor = strictest(held_to(session), sandbox_level(session.parent) if session.parent else "off")
    if level and level != "auto" and strictest(level, floor) != level:
        raise ConfigError(f"Whatever started this session holds it to {floor} or stricter.")
    if level not in ("auto", "off"):
        await choose_backend(session.harness)
    session.state(CHOSEN).set(level)
    session.refresh()


async def _status(context: CommandContext) -> Status:
    harness, session = context.harness, context.session
    if session:
        level, named = sandbox_level(session), named_level(session) is not None
    elif (chosen := harness.settings(SandboxSettings).level) == "auto":
        least = harness.settings(SandboxSettings).at_least
        level, named = strictest(BY_MODE[configured_mode(harness)], least), False
    else:
        level, named = chosen, True
    writable: list[str] = []
    protected: list[str] = []
    try:
        backend = await choose_backend(harness)
        if level == "off":
            return Status(level, named, backend.name)
        if session:
            policy = session_policy(session, level, Withheld(), "$TMPDIR")
            writable = [*policy.workspace]
            protected = [path for path in policy.protected if is_inside(path, writable)]
            protected += [f"**/{name}" for name in (*_IN_GIT, *policy.names) if writable]
        elif level == "workspace-write":
            writable = [*map(str, (*project_folders(harness), *configured_folders(harness)))]
    except ConfigError as error:
        return Status(level, named, problem=str(error))
    return Status(
        level,
        named,
        backend.name,
        writable=(*writable, "/tmp, $TMPDIR and package caches, which are the sandbox's own"),
        protected=tuple(protected),
        enforced=tuple(backend.enforced()),
        not_enforced=(*backend.not_enforced(), *_NEVER_ENFORCED),
    )


def _describe(status: Status) -> str:
    lines = [f"Level: {status.level}", status.problem or f"Backend: {status.backend}"]
    if not status.named and status.at_least != "off":
        lines.append(
            f"The mode decides, but none is looser than {status.at_least}, and a command that you "
            "say yes to stays confined. `harmless config show sandbox` says who set that."
        )
    elif not status.named:
        lines.append(_UNNAMED)
    elif status.level == "off":
        lines.append("Commands are not confined. Go back with --sandbox auto or /sandbox auto.")
    for title, items in (
        ("Writable", status.writable),
        ("Protected", status.protected),
        ("Enforced", status.enforced),
        ("Not enforced", status.not_enforced),
    ):
        if items:
            lines += ["", f"{title}:", *(f"  {item}" for item in items)]
    return "\n".join(lines)
