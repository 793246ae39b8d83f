"""Keeps secrets from models, from logs, and from the commands that run with no question."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, cast

from harmless_hookspecs import (
    Act,
    Ask,
    Change,
    Effect,
    Files,
    Harness,
    Notice,
    Read,
    Run,
    Session,
    StateKey,
    Tool,
    ToolCall,
    ToolError,
    ToolResult,
    Withheld,
    Write,
    hookimpl,
    is_inside,
    replace,
    tool,
    when,
)
from harmless_plumbing import root_session

from .baring import DiscreetFiles
from .files import as_text, read_text
from .inventory import Inventory
from .requesting import share, shown, wanted

__all__: list[str] = []

_Runner = Callable[[], Awaitable[ToolResult]]

_INVENTORY = StateKey[Inventory | None]("secrets.inventory", object, lambda: None, "process")
_ERASING = "erase secrets from "
_SHARING = "share with this project's commands: "
_ASKS = {
    _SHARING: "As with `harmless secrets share`, a yes is remembered and output is masked.",
    _ERASING: "Git has no copy. An edit that leaves their lines as they are needs no yes: use "
    "`replace`, or write the lines with their masks.",
}


class CarefulFiles:
    """A session's files for the length of one call."""

    def __init__(self, session: Session, call: ToolCall, inventory: Inventory) -> None:
        self._session, self._inventory, self._files = session, inventory, session.files
        # Its arguments have been judged, and may quote a mask.
        self._call = replace(call, arguments={})

    async def write(self, path: Path, data: bytes) -> None:
        await self._require_yes(str(path), as_text(data))
        await self._files.write(path, data)

    async def remove(self, path: Path) -> None:
        await self._require_yes(str(path), "")
        await self._files.remove(path)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._files, name)

    async def _require_yes(self, path: str, text: str) -> None:
        if names := await self._inventory.lost_by(path, text):
            before, name = read_text(path), shown(self._session, [path])
            erase = Act(f"{_ERASING}{name}: {', '.join(names)}", like="edit")
            await self._session.authorise([erase], call=self._call)
            if read_text(path) != before:
                raise ToolError("it changed during the question. Read it again.")


def inventory_of(session: Session) -> Inventory:
    session = root_session(session)
    if (inventory := session.state(_INVENTORY).get()) is None:
        session.state(_INVENTORY).set(inventory := Inventory(session.harness))
    return inventory


async def _sharing(session: Session, names: tuple[str, ...]) -> list[Effect]:
    new = await wanted(inventory_of(session), session, names)
    return [Act(_SHARING + shown(session, new))] if new else []


@tool(effects=_sharing)
@when(attended=True)
async def request_secrets(
    session: Session,
    names: Annotated[tuple[str, ...], "Environment variables and file paths, such as .env"],
) -> str:
    """Ask the user to let sandboxed commands use secrets that are withheld from them.

    Use it when a command failed for want of one, and name all that it needs in one call.
    The answer is remembered for the project. You will still see the values masked.
    """
    share(session, await wanted(inventory_of(session), session, names))
    return "Commands now get the real values, which stay masked for you. Run the command again."


@hookimpl
@when(project=True)
def register_tools() -> list[Tool]:
    return [request_secrets]


@hookimpl(tryfirst=True)
def session_opened(session: Session) -> None:
    inventory_of(session).glance(session.cwd)


@hookimpl(optionalhook=True)
async def learn_secrets(harness: Harness, opening: bool = False) -> None:
    if not opening:  # A session looks as it goes, so that its start is quick.
        await Inventory(harness).survey(harness.project)


@hookimpl(tryfirst=True)
def before_prompt(session: Session) -> None:
    inventory = inventory_of(session)
    inventory.stale |= session.parent is None
    inventory.glance(session.cwd)


@hookimpl(tryfirst=True)
async def refine_effects(session: Session, effects: Sequence[Effect]) -> None:
    """Here, since the gate must know every mask before it looks for one in the arguments."""
    inventory = inventory_of(session)
    if effects and inventory.stale:
        await inventory.survey(session.cwd)
    for effect in effects:
        if isinstance(effect, Write):
            inventory.meet(effect.path, effect.link)


@hookimpl
def check_tool_call(session: Session, call: ToolCall, effects: Sequence[Effect]) -> Ask | None:
    inventory, verdict = inventory_of(session), None
    confined = any(isinstance(effect, Run) and effect.confined for effect in effects)
    for effect in effects:
        if isinstance(effect, Act) and effect.kind.startswith(tuple(_ASKS)):
            return Ask(next(why for act, why in _ASKS.items() if effect.kind.startswith(act)))
        if not isinstance(effect, Read | Write):
            continue
        inventory.meet(effect.path, effect.link)
        if inventory.hides(effect.path):
            if call.name:
                inventory.learn_credentials(effect.path)
            shared = isinstance(effect, Read) and is_inside(effect.path, inventory.shared().files)
            # The sandbox hides it from a confined command.
            if not (confined or shared):
                verdict = Ask("That is a place where keys or logins are kept.")
    return verdict


@hookimpl(trylast=True)
async def around_tool(
    session: Session, call: ToolCall, effects: Sequence[Effect], run: _Runner
) -> ToolResult | None:
    inventory = inventory_of(session)
    if runs := [effect for effect in effects if isinstance(effect, Run)]:
        return await _around_commands(session, runs, run)
    written = {effect.path for effect in effects if isinstance(effect, Write)}
    if not written:
        return None
    files = session.files
    try:
        if known := written & inventory.holdings().keys():
            session.files = cast(Files, CarefulFiles(session, call, inventory))
        session.files = cast(Files, DiscreetFiles(session, call, known))
        return await run()
    finally:
        session.files = files


async def _around_commands(session: Session, runs: list[Run], run: _Runner) -> ToolResult:
    inventory = inventory_of(session)
    if not all(each.confined for each in runs):
        await inventory.survey(session.cwd)
    result = await run()
    # It may have fetched secrets into a new file and printed it, all in one line.
    if not all(each.confined or each.read_only for each in runs):
        await inventory.survey(session.cwd)
        inventory.stale = True
    if not (warning := inventory.changes.warning(session.cwd)):
        return result
    session.emit(Notice(warning))
    return replace(result, text=f"{result.text.rstrip()}\n\n{warning}")


@hookimpl
def before_change(session: Session, change: Change) -> None:
    inventory_of(session).changes.hear(change)


@hookimpl
async def withhold_from_commands(session: Session, folders: Sequence[Path]) -> Withheld:
    return await inventory_of(session).withheld(session.cwd, *folders, session=session)


@hookimpl
async def stand_in_for(session: Session, path: str, name: str) -> bytes | None:
    return await inventory_of(session).stand_in_for(path, name, session.cwd)
