"""Keeps secrets from models, from logs, and from the commands that run with no question."""

import os
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, Annotated

from harmless_hookspecs import (
    Act,
    Ask,
    Effect,
    Harness,
    Read,
    Run,
    Session,
    StateKey,
    Tool,
    ToolCall,
    ToolResult,
    Withheld,
    Write,
    hookimpl,
    is_inside,
    tool,
)

if TYPE_CHECKING:
    from .keeper import Keeper

__all__: list[str] = []

_KEEPER: "StateKey[Keeper | None]" = StateKey("secrets.keeper", object, lambda: None, "process")
_SHARING = "share with this project's commands: "


def keeper_of(session: Session) -> "Keeper":
    while session.parent:
        session = session.parent
    if (keeper := session.state(_KEEPER).get()) is None:
        from .keeper import Keeper

        session.state(_KEEPER).set(keeper := Keeper(session.harness))
    return keeper


async def _sharing(session: Session, names: tuple[str, ...]) -> list[Effect]:
    from .requesting import shown, wanted

    new = await wanted(keeper_of(session), session, names)
    return [Act(_SHARING + shown(session, new))] if new else []


@tool(effects=_sharing)
async def request_secrets(
    session: Session,
    names: Annotated[tuple[str, ...], "Environment variables and file paths, such as .env"],
) -> str:
    """Ask the user to let sandboxed commands use secrets that are withheld from them.

    Use it when a command failed for want of one, and name all that it needs in one call.
    The answer is remembered for the project. You will still see the values masked.
    """
    from .requesting import share, wanted

    share(session, await wanted(keeper_of(session), session, names))
    return "Commands now get the real values, which stay masked for you. Run the command again."


@hookimpl
def register_tools(session: Session) -> list[Tool]:
    return [request_secrets] if session.harness.has_project else []


@hookimpl(tryfirst=True)
def session_opened(session: Session) -> None:
    keeper_of(session).glance(session.cwd)


@hookimpl(optionalhook=True)
async def learn_secrets(harness: Harness) -> None:
    from .keeper import Keeper

    await Keeper(harness).survey(harness.project)


@hookimpl(tryfirst=True)
def before_prompt(session: Session) -> None:
    keeper = keeper_of(session)
    keeper.stale |= session.parent is None
    keeper.glance(session.cwd)


@hookimpl(tryfirst=True)
async def refine_effects(session: Session, effects: Sequence[Effect]) -> None:
    """Here, since the gate must know every mask before it looks for one in the arguments."""
    keeper = keeper_of(session)
    if effects and keeper.stale:
        await keeper.survey(session.cwd)
    for effect in effects:
        if isinstance(effect, Write):
            keeper.meet(effect.path, effect.link)


@hookimpl
def check_tool_call(session: Session, call: ToolCall, effects: Sequence[Effect]) -> Ask | None:
    keeper, verdict = keeper_of(session), None
    confined = any(isinstance(effect, Run) and effect.confined for effect in effects)
    for effect in effects:
        if isinstance(effect, Act) and effect.kind.startswith(_SHARING):
            return Ask(
                "As with `harmless secrets share`, a yes is remembered and output is masked."
            )
        if not isinstance(effect, Read | Write):
            continue
        keeper.meet(effect.path, effect.link)
        if keeper.hides(effect.path):
            if call.name:
                keeper.learn_credentials(effect.path)
            shared = isinstance(effect, Read) and is_inside(effect.path, keeper.shared().files)
            # The sandbox hides it from a confined command.
            if not (confined or shared):
                verdict = Ask(f"{os.path.basename(effect.path)} may hold credentials.")
    return verdict


@hookimpl(trylast=True)
async def around_tool(
    session: Session, effects: Sequence[Effect], run: Callable[[], Awaitable[ToolResult]]
) -> None:
    """A command may fetch secrets into a new file and print it, all in one line."""
    if runs := [effect for effect in effects if isinstance(effect, Run)]:
        keeper = keeper_of(session)
        if not all(each.confined for each in runs):
            await keeper.survey(session.cwd)
        await run()
        if not all(each.confined or each.read_only for each in runs):
            keeper.glance(session.cwd)
            keeper.stale = True


@hookimpl
async def withhold_from_commands(session: Session) -> Withheld:
    return await keeper_of(session).withheld(session.cwd)
