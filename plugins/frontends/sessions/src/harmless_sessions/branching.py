"""Going on in a copy of a session, or in an empty one."""

import click

from harmless_hookspecs import (
    CommandContext,
    ConfigError,
    HarmlessError,
    Notice,
    OpenSession,
    StoredSession,
    Turn,
    counted,
    replace,
)
from harmless_plumbing import Verb, harness_in

from .finding import find, folder_for, go_to, in_frontend
from .naming import checked_name, name_for_fork
from .words import label, short_id, title_of

before_option = click.option(
    "--before", type=int, metavar="TURN", help="Leave out this turn and all after it."
)


@click.command("fork")
@click.argument("reference", required=False, metavar="[SESSION]")
@before_option
@click.option("--name", metavar="NAME", help="Name the copy.")
@click.pass_obj
async def fork_session(
    context: CommandContext, reference: str | None, before: int | None, name: str | None
) -> None:
    """Copy a session into a new one."""
    await _fork(context, find(context, reference), before, name)


@click.command()
@click.argument("words", nargs=-1, metavar="[NAME]")
@before_option
@click.pass_obj
async def fork(context: CommandContext, words: tuple[str, ...], before: int | None) -> None:
    """Go on in a copy of this session."""
    stored = find(context, context.require_session().id)
    await _fork(context, stored, before, " ".join(words) or None)


@click.command(cls=Verb)
async def clear(context: CommandContext) -> None:
    """Start again with an empty conversation, and the same model and mode."""
    session = context.require_session()
    if session.busy:
        raise HarmlessError("A turn is running. Stop it or wait for it, then /clear.")
    if not in_frontend(context):
        raise ConfigError("For an empty session here, leave out -c and --resume.")
    fresh = await session.start_over()
    session.emit(OpenSession(fresh.id, replaces=True))
    way_back = f" `/resume {short_id(session.id)}` goes back." * bool(session.transcript)
    fresh.emit(Notice(f"The conversation is cleared.{way_back}", "info"))


async def _fork(
    context: CommandContext, stored: StoredSession, before: int | None, name: str | None
) -> None:
    summary = stored.summary
    turn = None if before is None else numbered_turn(stored, before)
    if not stored.transcript[: turn.start if turn else None]:
        raise ConfigError("The copy would be empty. Start a new session instead.")
    async with harness_in(folder_for(context.harness, summary), context.harness) as harness:
        if name is None:
            name = name_for_fork(harness, title_of(summary, 60))
        else:
            name = checked_name(harness, name, summary.cwd)
        copy = await harness.fork_session(summary.id, turn.id if turn else None)
        copy.title = name
    made = replace(summary, id=copy.id, title=name)
    context.print(f"Forked {counted(len(copy.turns), 'turn')} into {label(made)}.")
    go_to(context, made, turn.prompt if turn else "")


def numbered_turn(stored: StoredSession, number: int) -> Turn:
    if not 1 <= number <= len(stored.turns):
        raise ConfigError(
            f"There is no turn {number}: the session has {counted(len(stored.turns), 'turn')}. "
            "`/session show` numbers them."
        )
    return stored.turns[number - 1]
