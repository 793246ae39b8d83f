"""`harmless session`, and the commands that rename and delete."""

from collections.abc import Awaitable

import click

from harmless_hookspecs import (
    CommandContext,
    ConfigError,
    Question,
    SessionInUse,
    counted,
)
from harmless_plumbing import json_option, yes_option

from .branching import fork_session
from .describing import describe
from .exporting import export_session, show
from .finding import find
from .listing import list_sessions, search
from .naming import checked_name
from .rewinding import rewind_session
from .status import live_status
from .words import label, short_id


@click.group(
    commands=[list_sessions, show, search, fork_session, rewind_session, export_session],
    invoke_without_command=True,
)
@json_option
@click.pass_context
def session(call: click.Context, as_json: bool) -> Awaitable[None] | None:
    """List, search, rename, fork, rewind, export and delete sessions.

    Alone, it describes the current session, or lists the project's if there is none.

    SESSION is an id or the start of one, a name, or `latest`. In a session it defaults to
    that session.
    """
    if call.invoked_subcommand and as_json:
        raise ConfigError(f"Put --json after `{call.invoked_subcommand}`.")
    if call.invoked_subcommand:
        return None
    if call.obj.session:
        return describe(call.obj, call.obj.session, as_json)
    listing: Awaitable[None] = call.invoke(list_sessions, call.obj, as_json=as_json)
    return listing


@session.command("rename")
@click.argument("words", nargs=-1, required=True, metavar="[SESSION] NAME")
@click.pass_obj
def rename_session(context: CommandContext, words: tuple[str, ...]) -> None:
    """Name a session."""
    if len(words) > 2:
        raise ConfigError('Put a name of several words in quotes: rename latest "like this".')
    _rename(context, words[0] if len(words) == 2 else None, words[-1])


@click.command()
@click.argument("words", nargs=-1, required=True, metavar="NAME")
@click.pass_obj
def rename(context: CommandContext, words: tuple[str, ...]) -> None:
    """Name this session."""
    _rename(context, context.require_session().id, " ".join(words))


@session.command()
@click.argument("reference", required=False, metavar="[SESSION]")
@yes_option
@click.pass_obj
async def delete(context: CommandContext, reference: str | None, yes: bool) -> None:
    """Delete a session for good, with its child sessions."""
    harness, summary = context.harness, find(context, reference).summary
    if summary.id in live_status(harness):
        raise SessionInUse(
            f"Session {label(summary)} is open. Close it before you delete it.", summary.id
        )
    if not yes:
        text = f"Delete {label(summary)}, with {counted(summary.turns, 'turn')}, for good?"
        question = Question(text, person_only=True)
        await context.confirm(question, "Nothing was deleted.")
    harness.delete_session(summary.id)
    context.print(f"Deleted {label(summary)}.")


def _rename(context: CommandContext, reference: str | None, typed: str) -> None:
    summary = find(context, reference).summary
    name = checked_name(context.harness, typed, summary.cwd, summary.id)
    context.harness.rename_session(summary.id, name)
    context.print(f'Session {short_id(summary.id)} is now named "{name}".')
