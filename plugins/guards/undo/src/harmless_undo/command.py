"""`undo`, `redo` and `checkpoints`, in a shell and in a session."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
from msgspec.structs import asdict

from harmless_hookspecs import (
    NO,
    Choice,
    CommandContext,
    HarmlessError,
    Question,
    Unapproved,
    UserMessage,
    printable,
    replace,
    to_json,
)
from harmless_plumbing import Shown, Verb, escaped_line, json_option, stacked, yes_option

from .history import Scope, UndoRequest, carry_out, find, listed, propose, settled
from .planning import Plan
from .records import Checkpoint
from .settings import ENABLED
from .showing import (
    MOST_LINES,
    Summary,
    action_rows,
    headline,
    left_lines,
    left_rows,
    lines,
    name_of,
    patch,
    summarise,
)
from .store import Store

_FORCE = Choice("force", "Yes, and overwrite my changes too")
_UNCERTAIN = Choice("uncertain", "Yes, and the uncertain changes too")
DOUBT = (
    "In doubt: if you saved such a file while the command ran, that cannot be told from the "
    "command's work. So a copy of it, as it is now, is kept."
)


_options = stacked(
    click.argument("turn", required=False),
    yes_option,
    click.option("--dry-run", is_flag=True, help="Show the plan and change nothing."),
    click.option("--force", is_flag=True, help="Overwrite changes of yours that overlap."),
    click.option("--project", is_flag=True, help="In a session, take other sessions' turns too."),
    json_option,
)
_FILES_IN_A_LIST = 5


@click.command()
@_options
@click.option("--uncertain", is_flag=True, help="Revert changes of uncertain origin too.")
@click.option("--partial", is_flag=True, help="Go on even if the checkpoint is incomplete.")
@click.pass_obj
async def undo(context: CommandContext, /, **options: Any) -> int:
    """Revert the files that the latest turn changed, or TURN did, and keep your own changes."""
    return await _move(context, redo=False, **options)


@click.command()
@_options
@click.pass_obj
async def redo(context: CommandContext, /, **options: Any) -> int:
    """Bring back what the latest undo reverted, or the undo of TURN did."""
    return await _move(context, redo=True, **options)


def scope_of(context: CommandContext, project: bool) -> Scope | None:
    if project or context.session is None:
        return None
    return Scope(context.session.id, frozenset(turn.id for turn in context.session.turns))


def root_of(context: CommandContext) -> Path:
    return context.session.cwd if context.session else context.harness.project


async def _move(
    context: CommandContext, *, yes: bool, dry_run: bool, project: bool, as_json: bool, **rest: Any
) -> int:
    request, store = UndoRequest(scope=scope_of(context, project), **rest), Store(context.harness)
    if context.session and context.session.busy:
        raise HarmlessError(f"A turn is running. Wait for it or abort it, then {request.verb}.")
    checkpoint, plan = await asyncio.to_thread(propose, store, request)
    request = replace(request, turn=checkpoint.turn)
    shown = None
    while not (yes or dry_run):
        shown = _describe(context, request, checkpoint, plan)
        choice = await _ask(context, request, plan, shown)
        if choice is None:
            _report(context, request, checkpoint, plan, False, "No file was changed.", as_json)
            return 1
        yes = choice not in (_FORCE, _UNCERTAIN)
        if not yes:
            request = replace(request, **{choice.key: True})
            checkpoint, plan = await asyncio.to_thread(propose, store, request)
    if dry_run:
        text = f"{_describe(context, request, checkpoint, plan, most=None)}\nNo file was changed."
        _report(context, request, checkpoint, plan, False, text, as_json)
        return 0
    plan = await asyncio.to_thread(carry_out, store, request, checkpoint.name, plan)
    tell_model(context, request, checkpoint, plan)
    text = _describe(context, request, checkpoint, plan)
    outcome = context.harness.hint(outcome_of(context, request, checkpoint, plan))
    text = outcome if text == shown else f"{text}\n{outcome}"
    _report(context, request, checkpoint, plan, True, text, as_json)
    return 1 if plan.left or (checkpoint.gaps and not request.redo) else 0


async def _ask(
    context: CommandContext, request: UndoRequest, plan: Plan, detail: str
) -> Choice | None:
    choices = [Choice("yes", "Yes"), NO]
    choices += [_FORCE] * bool(plan.having("overlap"))
    choices += [_UNCERTAIN] * bool(plan.having("uncertain"))
    question = Question(f"{request.verb.title()} this?", tuple(choices), detail, person_only=True)
    answer = await context.ask(question)
    if answer.by == "nobody":
        raise Unapproved(
            f"Nobody could be asked, so no file was changed. Add --yes to {request.verb} this:\n"
            + detail
        )
    return answer.choice if answer.accepted else None


def _describe(
    context: CommandContext,
    request: UndoRequest,
    checkpoint: Checkpoint,
    plan: Plan,
    most: int | None = MOST_LINES,
) -> str:
    root = root_of(context)
    actions = lines(action_rows(plan, root, redo=request.redo), most=most)
    unwatched = ", ".join(escaped_line(name_of(path, root)) for path in checkpoint.unwatched[:most])
    in_doubt = "in doubt" in plan.remarks.values() and any(it.mixed for it in plan.actions)
    return "\n".join(
        [
            f"Turn {headline(summarise(checkpoint, root))}",
            *(actions or [f"  There is no file to {request.verb}."]),
            *left_lines(left_rows(plan, root), most),
            *[DOUBT] * in_doubt,
            *[f"Commands were not watched in: {unwatched}"] * bool(unwatched),
            *(f"The checkpoint is incomplete: {printable(gap)}." for gap in checkpoint.gaps),
        ]
    )


def outcome_of(
    context: CommandContext, request: UndoRequest, checkpoint: Checkpoint, plan: Plan
) -> str:
    prefix = "/" if context.session else "harmless "
    kept = f"The versions that were replaced are in {plan.kept_in}\n" * bool(plan.kept_in)
    if plan.having("failed"):
        again = f"Mend the cause, then run `{prefix}{request.verb}` again."
        return f"{kept}Not all of it could be done. {again}"
    text = "Redone." if request.redo else "Undone."
    if plan.left:
        count = len({each.path for each in plan.left})
        paths = "1 path was" if count == 1 else f"{count:,} paths were"
        text = f"Only partly {text.lower()[:-1]}: {paths} not restored."
    elif checkpoint.gaps and not request.redo:
        text = "Only partly undone: what was not saved is not restored."
    if checkpoint.unwatched and not request.redo:
        text += " What was not watched is as the turn left it."
    if plan.actions and not request.redo:
        text += f" `{prefix}redo` brings it back."
    flags = " --force" * bool(plan.having("overlap"))
    flags += " --uncertain" * bool(plan.having("uncertain"))
    return (
        kept
        + text
        + f" For the rest: `{prefix}{request.verb} {checkpoint.id}{flags}`." * bool(flags)
    )


def _report(
    context: CommandContext,
    request: UndoRequest,
    checkpoint: Checkpoint,
    plan: Plan,
    applied: bool,
    text: str,
    as_json: bool,
) -> None:
    root = root_of(context)
    data = {
        "turn": checkpoint.turn,
        "session_id": checkpoint.session,
        "prompt": checkpoint.prompt,
        "applied": applied,
        "files": action_rows(plan, root, redo=request.redo),
        "left": left_rows(plan, root),
        "unwatched": [name_of(path, root) for path in checkpoint.unwatched],
        "gaps": checkpoint.gaps,
        "kept_in": plan.kept_in or None,
    }
    context.show(data, text, as_json=as_json)


def tell_model(
    context: CommandContext, request: UndoRequest, checkpoint: Checkpoint, plan: Plan
) -> None:
    """The turn's own session hears of it even if it is closed, or open in another process."""
    if not plan.actions:
        return
    harness = context.harness
    rows = action_rows(plan, harness.project, redo=request.redo)
    did = "brought back" if request.redo else "undid"
    text = "\n".join(
        [
            f"The user {did} the file changes of the turn {to_json(checkpoint.prompt)}:",
            *lines(rows),
            f"Read these files again before you rely on them. Paths are from {harness.project}.",
        ]
    )
    for session_id in {checkpoint.session, context.session.id if context.session else ""} - {""}:
        if session := harness.live_sessions.get(session_id):
            session.post(text)
        else:
            with suppress(HarmlessError):  # The session has been deleted.
                harness.send(session_id, UserMessage(text, source="undo"))


@click.command(cls=Verb)
@click.argument("what", required=False, metavar="[TURN|on|off]")
@click.option("--project", is_flag=True, help="In a session, list other sessions' turns too.")
async def checkpoints(context: CommandContext, what: str | None, project: bool) -> Shown:
    """List the turns that changed files, show the diff of one, or turn checkpoints on or off."""
    if what is None:
        return await _list(context, project)
    if what.lower() in ("on", "off"):
        return _switch(context, what.lower())
    return await _show(context, what)


async def _list(context: CommandContext, project: bool) -> Shown:
    store, root, scope = Store(context.harness), root_of(context), scope_of(context, project)

    def read() -> list[Summary]:
        with settled(store):
            found = listed(store, scope)
            return [summarise(each, root, running=store.is_running(each.name)) for each in found]

    summaries = await asyncio.to_thread(read) if store.folder.exists() else []
    text = [_describe_turn(summary, _FILES_IN_A_LIST) for summary in summaries]
    text = text or [f"No turn of this {'session' if scope else 'project'} has changed a file."]
    chosen = context.session.state(ENABLED).get() if context.session else None
    if not (store.settings.enabled if chosen is None else chosen):
        text.append("Checkpoints are off. `checkpoints on` turns them on.")
    return Shown(summaries, "\n".join(text))


async def _show(context: CommandContext, turn: str) -> Shown:
    store, root = Store(context.harness), root_of(context)

    def read() -> tuple[Summary, str]:
        with settled(store) as contents:
            checkpoint = find(store, turn)
            patches = (patch(contents, it, name_of(it.path, root)) for it in checkpoint.changes)
            summary = summarise(checkpoint, root, running=store.is_running(checkpoint.name))
            return summary, "\n".join(filter(None, patches))

    summary, diff = await asyncio.to_thread(read)
    diff = context.harness.scrub(diff)
    text = f"{_describe_turn(summary, None)}\n\n{diff}".rstrip("\n")
    return Shown(asdict(summary) | {"diff": diff}, text)


def _switch(context: CommandContext, word: str) -> Shown:
    if context.session:
        context.session.state(ENABLED).set(word == "on")
        text = f"Checkpoints are {word} for this session."
    else:
        path = context.harness.save_setting("undo.enabled", word == "on")
        text = f"Checkpoints are {word} for all projects, as saved in {path}."
    return Shown({"enabled": word == "on"}, text)


def _describe_turn(summary: Summary, most: int | None) -> str:
    state = "" if summary.state == "saved" else f"  [{summary.state}]"
    gaps = (f"  not saved: {printable(gap)}" for gap in summary.gaps)
    return "\n".join([headline(summary) + state, *lines(summary.files, most=most), *gaps])
