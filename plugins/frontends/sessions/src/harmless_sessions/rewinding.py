"""Going back to an earlier turn: with the conversation, the files, or both."""

import click

from harmless_hookspecs import (
    Choice,
    CommandContext,
    ConfigError,
    HarmlessError,
    Question,
    Reply,
    StoredSession,
    Turn,
    counted,
    one_line,
    printable,
)
from harmless_plumbing import Verb, harness_in

from .branching import before_option, numbered_turn
from .finding import find, folder_for, go_to, in_frontend
from .hooks import FileHistory

_PREVIEW = 600


@click.command("rewind")
@click.argument("reference", required=False, metavar="[SESSION]")
@before_option
@click.pass_obj
async def rewind_session(
    context: CommandContext, reference: str | None, before: int | None
) -> None:
    """Go back to before a turn. Files are not reverted."""
    stored = find(context, reference)
    if (number := await _pick_turn(context, stored, None, before)) is not None:
        await _drop_turns(context, stored, number, files_differ=stored.summary.has_project)


@click.command(cls=Verb)
@click.option("--files", "what", flag_value="files", help="Revert the files, and drop no turn.")
@click.option("--both", "what", flag_value="both", help="Revert the files too.")
async def rewind(context: CommandContext, turn: int | None, what: str | None) -> int:
    """Go back to before a turn: the conversation, the files, or both."""
    session = context.require_session()
    if session.busy:
        raise HarmlessError("A turn is running. Stop it before you rewind.")
    if not session.turns:
        raise ConfigError("The session has no turn to go back to.")
    stored = find(context, session.id)
    files: FileHistory | None = await session.harness.hooks.strict.first(
        "find_file_history", context=context
    )
    if what and not files:
        raise ConfigError("Files need checkpoints. Run `harmless plugin enable undo`.")
    if (number := await _pick_turn(context, stored, files, turn)) is None:
        return 0
    chosen = numbered_turn(stored, number)
    changes = await files.preview(chosen) if files else ""
    if changes and not what and turn is None:
        what = await _pick_part(context, chosen, changes)
        if what is None:
            return 0
    whole = True
    if files and changes and what in ("files", "both"):
        whole = await files.revert(chosen)
    elif what == "files":
        context.print(f"No file has changed since before turn {number}.")
    if what != "files":
        await _drop_turns(context, stored, number, files_differ=bool(changes) and what != "both")
    return 0 if whole else 1


async def _drop_turns(
    context: CommandContext, stored: StoredSession, number: int, *, files_differ: bool
) -> None:
    summary, turn = stored.summary, numbered_turn(stored, number)
    async with harness_in(folder_for(context.harness, summary), context.harness) as harness:
        (await harness.resume_session(summary.id)).rewind(turn.id)
    dropped = counted(len(stored.turns) - number + 1, "turn")
    context.print(f"Went back to before turn {number}, dropping {dropped}.")
    if files_differ:
        undo = "/undo" if in_frontend(context) else context.harness.hint("`harmless undo`")
        context.print(f"Files are not reverted: {undo} does that, a turn at a time.")
    go_to(context, summary, turn.prompt)


async def _pick_turn(
    context: CommandContext, stored: StoredSession, files: FileHistory | None, given: int | None
) -> int | None:
    if not stored.turns:
        raise ConfigError("The session has no turn to go back to.")
    if given is not None:
        return given
    ends = [*(turn.start for turn in stored.turns[1:]), None]
    choices = []
    for number, (turn, end) in enumerate(zip(stored.turns, ends, strict=True), 1):
        replies = [m.text for m in stored.transcript[turn.start : end] if isinstance(m, Reply)]
        said = next(filter(None, reversed(replies)), "")
        names = files.changed_by(turn) if files else ()
        changed = names[0] if len(names) == 1 else counted(len(names), "file")
        choices.append(
            Choice(
                str(number),
                one_line(turn.prompt[:_PREVIEW], 60) or "(no prompt)",
                note=f"turn {number}" + f", changed {changed}" * bool(names),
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


async def _pick_part(context: CommandContext, turn: Turn, changes: str) -> str | None:
    choices = (
        Choice("both", "The conversation and the files"),
        Choice("conversation", "Only the conversation"),
        Choice("files", "Only the files"),
        Choice("no", "Nothing", accepts=False),
    )
    text = f'What goes back to before "{one_line(turn.prompt[:_PREVIEW], 40)}"?'
    answer = await context.ask(Question(text, choices, changes, person_only=True, default="both"))
    return answer.choice.key if answer.choice and answer.accepted else None
