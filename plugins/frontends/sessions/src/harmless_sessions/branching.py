"""Forking and rewinding."""

import click

from harmless_hookspecs import (
    Choice,
    CommandContext,
    ConfigError,
    Question,
    Reply,
    StoredSession,
    Turn,
    counted,
    one_line,
    printable,
    replace,
)
from harmless_plumbing import Verb, harness_in

from .finding import find, go_to, in_frontend
from .naming import checked_name, name_for_fork
from .words import label, title_of

_PREVIEW = 600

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


@click.command("rewind")
@click.argument("reference", required=False, metavar="[SESSION]")
@before_option
@click.pass_obj
async def rewind_session(
    context: CommandContext, reference: str | None, before: int | None
) -> None:
    """Go back to before a turn. Files are not reverted."""
    await _rewind(context, find(context, reference), before)


@click.command(cls=Verb)
async def rewind(context: CommandContext, turn: int | None) -> None:
    """Go back to before a turn, and edit its prompt."""
    await _rewind(context, find(context, context.require_session().id), turn)


async def _fork(
    context: CommandContext, stored: StoredSession, before: int | None, name: str | None
) -> None:
    summary = stored.summary
    turn = None if before is None else _turn(stored, before)
    if not stored.transcript[: turn.start if turn else None]:
        raise ConfigError("The copy would be empty. Start a new session instead.")
    async with harness_in(summary.cwd, context.harness) as harness:
        if name is None:
            name = name_for_fork(harness, title_of(summary, 60))
        else:
            name = checked_name(harness, name, summary.cwd)
        copy = await harness.fork_session(summary.id, turn.id if turn else None)
        copy.title = name
    made = replace(summary, id=copy.id, title=name)
    context.print(f"Forked {counted(len(copy.turns), 'turn')} into {label(made)}.")
    go_to(context, made, turn.prompt if turn else "")


async def _rewind(context: CommandContext, stored: StoredSession, number: int | None) -> None:
    summary = stored.summary
    if not stored.turns:
        raise ConfigError("The session has no turn to go back to.")
    number = await _pick_turn(context, stored) if number is None else number
    if number is None:
        return
    turn = _turn(stored, number)
    async with harness_in(summary.cwd, context.harness) as harness:
        (await harness.resume_session(summary.id)).rewind(turn.id)
    dropped = counted(len(stored.turns) - number + 1, "turn")
    context.print(f"Went back to before turn {number}, dropping {dropped}.")
    if summary.has_project:
        undo = "/undo" if in_frontend(context) else context.harness.hint("`harmless undo`")
        context.print(f"Files are not reverted: {undo} does that, a turn at a time.")
    go_to(context, summary, turn.prompt)


async def _pick_turn(context: CommandContext, stored: StoredSession) -> int | None:
    ends = [*(turn.start for turn in stored.turns[1:]), None]
    choices = []
    for number, (turn, end) in enumerate(zip(stored.turns, ends, strict=True), 1):
        replies = [m.text for m in stored.transcript[turn.start : end] if isinstance(m, Reply)]
        said = next(filter(None, reversed(replies)), "")
        choices.append(
            Choice(
                str(number),
                one_line(turn.prompt[:_PREVIEW], 60) or "(no prompt)",
                note=f"turn {number}",
                detail=printable(f"> {turn.prompt[:_PREVIEW]}\n\n{said[:_PREVIEW]}"),
            )
        )
    question = Question(
        "Go back to before which turn?", tuple(choices), person_only=True, default=choices[-1].key
    )
    answer = await context.ask(question)
    if answer.choice is None and not in_frontend(context):
        raise ConfigError(f"Say which turn to go back to: --before N, from 1 to {len(choices)}.")
    return int(answer.choice.key) if answer.choice else None


def _turn(stored: StoredSession, number: int) -> Turn:
    if not 1 <= number <= len(stored.turns):
        raise ConfigError(
            f"There is no turn {number}: the session has {counted(len(stored.turns), 'turn')}. "
            "`/session show` numbers them."
        )
    return stored.turns[number - 1]
