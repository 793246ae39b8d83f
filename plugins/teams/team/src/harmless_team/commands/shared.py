"""What the verbs have in common: their group, their arguments, and how records read as text."""

import functools
import inspect
import json
import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from typing import Any

import click
import msgspec

import harmless_core
from harmless_hookspecs import CommandContext, Harness, one_line
from harmless_plumbing import Shown

from ..names import WORDS, TeamError, quoted
from ..profiles import without_tokens
from ..records import RUNTIMES, Rig, Row, Seat
from ..seats import check_running, is_process_id, session_folder
from ..specs import STARTER, load_spec
from ..store import ContextElsewhere, Store

runtime_argument = click.argument(
    "runtime", type=click.Choice(RUNTIMES, case_sensitive=False), metavar="RUNTIME"
)


@click.group()
def team() -> None:
    """Record a team of agents: its seats, and the work that each one owns.

    A SEAT is written POD-SEAT@RIG, or POD.SEAT where the rig is plain.
    Start with `harmless team boot starter`.
    """


def show_rows(
    context: CommandContext, rows: Sequence[Row], lines: Iterable[str], as_json: bool
) -> None:
    """As `Shown`, but several times faster at JSON, since a rig may have thousands of rows."""
    if as_json:
        text = msgspec.json.format(msgspec.json.encode(rows)).decode()
        if not text.isascii():
            text = re.sub("[^\x00-\x7f]+", lambda found: json.dumps(found[0])[1:-1], text)
        context.print(text.replace("\x7f", r"\u007f"))
    else:
        Shown(rows, lines).show(context, as_json)


def indented(text: str) -> str:
    """Indent the later lines of a text, so that none can pass for a record of its own."""
    return text.replace("\n", "\n    ")


def describe_seat(seat: Seat) -> str:
    occupant = f"{seat.runtime or 'harmless'} {seat.session}" if seat.session else "empty"
    return f"{seat.address}  {one_line(seat.role, 60)}  ({occupant})"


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


@asynccontextmanager
async def sessions_of(context: CommandContext) -> AsyncIterator[Harness]:
    """The harness whose data folder holds the rig. Another machine's runs none of its plugins."""
    if not isinstance(context, ContextElsewhere):
        yield context.harness
        return
    project, home = context.harness.project, context.data_dir
    async with harmless_core.Harness(project, home=home, only=(), safe=True) as elsewhere:
        yield elsewhere


def sender_of(context: CommandContext) -> str:
    """Never "user": a model can run these commands too."""
    return f"session {context.session.id[:8]}" if context.session else "the command line"
