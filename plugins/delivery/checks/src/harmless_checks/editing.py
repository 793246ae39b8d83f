"""`/batch` and `/refactor`: edits across files, shown first, then applied all or nothing."""

import re
from collections.abc import Sequence
from typing import Any

import click
import msgspec

from harmless_hookspecs import (
    CommandContext,
    ConfigError,
    HarmlessError,
    Question,
    Record,
    Session,
    Tool,
    Unapproved,
    Write,
    counted,
    is_inside,
    printable,
)
from harmless_plumbing import Shown, Verb, yes_option
from harmless_tree import Selection, Tree

from .running import UNAPPROVED, call_tool, failure, session_for
from .settings import CONFIRMED

Proposal = dict[str, Any]
"""Arguments for `apply_patch`."""
_dry_run = click.option("--dry-run", is_flag=True, help="Show the diff and change nothing.")
_MOST_BYTES = 5_000_000
_MOST_FILES = 500
_DRAFTS = 3
_READING_TOOLS = ("read_file", "list_dir", "grep", "glob")
_PATCH = re.compile(r"^\*\*\* Begin Patch\b.*^\*\*\* End Patch", re.MULTILINE | re.DOTALL)
_REQUEST = (
    "Work out this refactoring: {goal}\n\nRead all that it touches, callers and tests too. You "
    "cannot edit. End with one patch that makes the whole change, as plain text in your reply:\n"
    "{grammar}\nIf it cannot be done, say why and give no patch."
)


class Hunk(Record, frozen=True):
    """One of the `hunks` that `apply_patch` takes."""

    path: str
    old_string: str
    new_string: str


async def patch_tool(session: Session) -> Any:
    tool: Tool | None = (await session.tools()).get("apply_patch")
    if tool is None:
        raise ConfigError("This needs the tool apply_patch. Run `harmless plugin enable patch`.")
    return tool


async def preview(session: Session, proposal: Proposal) -> tuple[list[str], str]:
    """The files and the diff. Raises `HarmlessError` unless every edit would work."""
    tool = await patch_tool(session)
    hunks = msgspec.convert(proposal.get("hunks"), list[Hunk] | None)
    arguments = session, proposal.get("patch"), hunks
    names = [effect.path for effect in tool.effects(*arguments) if isinstance(effect, Write)]
    for name in names:
        if not is_inside(path := session.resolve(name), [session.cwd]):
            raise HarmlessError(f"Nothing was changed, because {name} is outside the workspace.")
        if not await session.files.may_read(path):
            raise HarmlessError(
                f"Nothing was changed, because a rule keeps {name} from being read."
            )
    try:
        return names, await tool.preview(*arguments)
    except HarmlessError as error:
        raise HarmlessError(str(error)[:1].upper() + str(error)[1:]) from None


async def offer(
    context: CommandContext, session: Session, proposal: Proposal, *, yes: bool, dry_run: bool
) -> Shown:
    files, diff = await preview(session, proposal)
    count, shown = counted(len(files), "file"), printable(diff).rstrip("\n")

    def report(applied: bool, text: str, exit_code: int = 0) -> Shown:
        return Shown({"applied": applied, "files": files, "diff": diff}, text, exit_code)

    if dry_run:
        return report(False, f"{shown}\nThis would change {count}. No file was changed.")
    if not yes:
        answer = await context.ask(Question(f"Change {count}?", detail=diff, person_only=True))
        if answer.by == "nobody":
            text = f"{shown}\nNobody could be asked, so no file was changed. Add --yes."
            return report(False, text, UNAPPROVED)
        if not answer.accepted:
            return report(False, "No file was changed.", 1)
        if await preview(session, proposal) != (files, diff):
            raise HarmlessError("The files changed meanwhile, so nothing was applied. Try again.")
    await _apply(session, proposal)
    session.post(f"The user changed these files. Read them before you rely on them: {files}")
    undo = context.harness.hint("harmless undo") if context.in_shell else "/undo"
    hint = f" `{undo}` takes it back." if "undo" in await session.harness.commands() else ""
    return report(True, f"{shown}\n" * yes + f"Changed {count}.{hint}")


async def _apply(session: Session, proposal: Proposal) -> None:
    session.state(CONFIRMED).set(proposal)
    try:
        result, unapproved = await call_tool(session, "apply_patch", proposal)
    finally:
        session.state(CONFIRMED).set(None)
    if unapproved:
        text = "No file was changed: an ask rule or a protected path needs a person's approval."
        raise Unapproved(text)
    if result.is_error:
        raise HarmlessError(f"The edits failed: {result.text.removeprefix('Error: ')}")


@click.command(cls=Verb)
@yes_option
@_dry_run
async def batch(context: CommandContext, /, file: str, **options: bool) -> Shown:
    """Show the edits in FILE, a patch or JSON, and apply them all or nothing."""
    session = await session_for(context)
    return await offer(context, session, await from_file(session, file), **options)


@click.command(cls=Verb)
@click.argument("words", nargs=-1, metavar="GOAL")
@click.option(
    "--rename",
    nargs=2,
    metavar="OLD NEW",
    help="Replace a whole word, with no model. Give files or folders in place of GOAL.",
)
@yes_option
@_dry_run
async def refactor(
    context: CommandContext,
    /,
    words: tuple[str, ...],
    rename: tuple[str, str] | None,
    **options: bool,
) -> Shown:
    """Have the model draft a change across files, show it, and apply it all or nothing."""
    if not (rename or (goal := " ".join(words).strip())):
        raise ConfigError("Say what to change: `/refactor GOAL`, or `/refactor --rename OLD NEW`.")
    session = await session_for(context)
    drafting = from_renaming(session, *rename, words) if rename else from_model(session, goal)
    return await offer(context, session, await drafting, **options)


async def from_file(session: Session, name: str) -> Proposal:
    with await session.files.open(session.resolve(name)) as file:
        data = file.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        raise ConfigError(f"{name} is over {_MOST_BYTES // 10**6} MB. Split it.")
    try:
        text = data.decode("utf-8-sig")
        if text.lstrip().startswith("***"):
            return {"patch": text}
        hunks = msgspec.json.decode(text, type=list[Hunk])
    except (ValueError, RecursionError) as error:
        raise ConfigError(
            f"{name} cannot be read: {error}. It must hold a patch that starts with `*** Begin "
            'Patch`, or JSON: [{"path": ..., "old_string": ..., "new_string": ...}].'
        ) from None
    if not hunks:
        raise ConfigError(f"{name} holds no edits.")
    return {"hunks": msgspec.to_builtins(hunks)}


async def from_renaming(session: Session, old: str, new: str, places: Sequence[str]) -> Proposal:
    if old == new or not (old.strip() and new.strip()):
        raise ConfigError("--rename takes two different names, such as --rename total net_total.")
    word = re.compile(rf"(?<!\w){re.escape(old)}(?!\w)")
    texts: dict[str, str] = {}
    for place in places or ["."]:
        tree = Tree(session, place, Selection([]))
        async for batch in tree.batches():
            for name in batch:
                if word.search(text := await _text_with(session, tree.shown(name), old)):
                    texts[tree.shown(name)] = text
            if len(texts) > _MOST_FILES:
                raise ConfigError(f"{old!r} is in over {_MOST_FILES} files. Name fewer folders.")
    if not texts:
        raise HarmlessError(f"No file has the whole word {old!r}.")
    hunks = [Hunk(name, text, word.sub(lambda _: new, text)) for name, text in texts.items()]
    return {"hunks": msgspec.to_builtins(hunks)}


async def _text_with(session: Session, name: str, word: str) -> str:
    """Nothing, for a file that lacks the word, is not text or is not to be read."""
    path = session.resolve(name)
    with await session.files.open(path) as file:
        data = file.read(_MOST_BYTES + 1)
    if word.encode() not in data or b"\0" in data or not await session.files.may_read(path):
        return ""
    try:
        if len(data) <= _MOST_BYTES:
            return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        pass
    raise HarmlessError(
        f"Nothing was changed, because {name} is over {_MOST_BYTES // 10**6} MB or is not UTF-8. "
        "Name the files and folders to rename in."
    )


async def from_model(session: Session, goal: str) -> Proposal:
    """A child that can only read writes the patch, and is told if it does not fit."""
    description = (await patch_tool(session)).description
    request = _REQUEST.format(goal=goal, grammar=description[description.find("***") :])
    child = await session.child(title=f"Refactor: {goal}"[:80], tools=_READING_TOOLS)
    try:
        for _ in range(_DRAFTS):
            turn = await child.prompt(request)
            if turn.outcome != "done":
                raise failure(f"No file was changed. {turn.error or ''}".strip(), turn.exit_code)
            if not (patch := _PATCH.search(turn.text)):
                raise HarmlessError(f"The model gave no patch. It said: {turn.text}")
            try:
                await preview(session, {"patch": patch[0]})
            except HarmlessError as error:
                request = f"{error}\nGive the whole patch again."
                problem = error
            else:
                return {"patch": patch[0]}
    finally:
        await child.close()
    raise HarmlessError(f"None of the model's {_DRAFTS} patches fitted. {problem}")
