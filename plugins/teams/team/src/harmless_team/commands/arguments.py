"""What people type, as a rig records it: absolute paths, whole ids, and no key or token."""

import functools
import inspect
import os
import re
from collections.abc import Awaitable, Callable
from typing import Any

import click

from harmless_hookspecs import CommandContext

from ..names import WORDS, TeamError, quoted
from ..occupants import check_running, is_process_id, session_folder
from ..profiles import without_tokens
from ..records import RUNTIMES, Rig
from ..specs import STARTER, load_spec
from ..store import Store

runtime_argument = click.argument(
    "runtime", type=click.Choice(RUNTIMES, case_sensitive=False), metavar="RUNTIME"
)


def rig_from(context: CommandContext, spec: str) -> Rig:
    return load_spec(spec if spec == STARTER.name else _absolute(context, spec))


def running_session(context: CommandContext, runtime: str, session: str) -> str:
    """What a seat records for a session, which must exist."""
    data_dir = Store.of(context).data_dir
    if runtime != "harmless":
        session = session if is_process_id(session) else _absolute(context, session)
    elif re.fullmatch(WORDS, session) and not session_folder(data_dir, session):
        ids = {folder.name for folder in data_dir.glob("sessions/*/*/")}
        found = [each for each in ids if each.startswith(session)]
        if len(found) > 1:
            raise TeamError(f"{len(found)} ids start with {quoted(session)}. Give more of it.")
        session = found[0] if found else session
    check_running(data_dir, runtime, session)
    return session


def _absolute(context: CommandContext, path: str) -> str:
    """A chat has no folder to start from, so there a relative path is left to be refused."""
    path = os.path.expanduser(path)
    if os.path.isabs(path) or not (path and context.harness.has_project):
        return path
    folder = context.session.cwd if context.session else context.harness.project
    return os.path.normpath(folder / path)


def masks_tokens(verb: Callable[..., Any]) -> Callable[..., Awaitable[object]]:
    """Mask the connections' keys and the profiles' tokens in all of a verb's arguments."""

    @functools.wraps(verb)
    async def masking(context: CommandContext, **arguments: Any) -> object:
        await context.harness.connections()  # Learns their keys.

        def mask(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(mask, value))
            return without_tokens(context.harness, value) if isinstance(value, str) else value

        outcome = verb(context, **{name: mask(value) for name, value in arguments.items()})
        return await outcome if inspect.isawaitable(outcome) else outcome

    return masking
