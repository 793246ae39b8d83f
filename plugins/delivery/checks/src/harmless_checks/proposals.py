"""Edits across files, as arguments for `apply_patch`: shown first, then applied all or nothing."""

from typing import Any

import msgspec

from harmless_hookspecs import (
    CommandContext,
    ConfigError,
    HarmlessError,
    Question,
    Session,
    Tool,
    Unapproved,
    Write,
    counted,
    is_inside,
    printable,
)
from harmless_plumbing import Shown

from .calling import UNAPPROVED, call_tool
from .state import CONFIRMED
from .values import Hunk

Proposal = dict[str, Any]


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
