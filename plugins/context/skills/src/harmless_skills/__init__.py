"""Skills and Markdown commands for Harmless."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path

import click

from harmless_assets import AssetError, AssetHooks, Foreign, ScopedHooks
from harmless_hookspecs import (
    Attended,
    CommandContext,
    Effect,
    Event,
    HarmlessError,
    Harness,
    Section,
    Session,
    Settings,
    Tool,
    ToolCall,
    TurnEnded,
    UserMessage,
    Verdict,
    hookimpl,
    replace,
    when,
)

from .catalogue import sections_for
from .guarding import all_hooks, in_force, own_hooks, scoped_hooks
from .judging import judge
from .library import BUILT_IN, library_of
from .reading import whole_text
from .state import (
    ATTENDED,
    GUARDING,
    HELD,
    LOADED,
    STARTER_HOOKS,
    STARTER_LIMITS,
    TURN_GRANTS,
    TURN_LIMITS,
    SkillSettings,
    grants_of,
    limits_of,
)
from .tools import learn_skill, save_skill, skill, skill_names
from .trusting import needs_trust, require_name_allowed

__all__ = ["save_skill", "skill_names"]
_FRESH_SECONDS = 2
# Names that people give their own commands. Those that stop, guard or take back never give way,
# or a cloned project could make `/undo` or `/plan` do something else.
_GIVE_WAY = {
    *("auto", "batch", "compare", "eval", "fix", "handoff", "iterate"),
    *("refactor", "reflect", "review", "ship", "spec", "summary", "test"),
    *("add-dir", "agents", "clear", "cost", "diff", "skills", "status", "tasks"),
}
_LISTING_OTHERS = ContextVar("listing_others", default=False)


async def invoke(session: Session, message: UserMessage) -> UserMessage | None:
    """Text that names no skill, such as a path, is sent as it is."""
    if not (found := re.fullmatch(r"/([\w:-]+)(?:\s+(.*))?", message.text, re.S)):
        return None
    skill = (await library_of(session.harness)).by_name.get(found[1].lower())
    if skill is None:
        return None
    if not skill.for_user:
        raise HarmlessError(f"Only the model loads {skill.name}. Say what you want done instead.")
    from .loading import expand_command, load  # noqa: PLC0415  # Most turns load no skill.

    if skill.is_command:
        expanded = await expand_command(session, skill, found[2] or "", "user")
        return replace(message, text=expanded.text, images=(*message.images, *expanded.images))
    images = await load(session, skill, found[2] or "", "user")
    return replace(message, images=(*message.images, *images)) if images else None


async def skill_commands(harness: Harness, *, for_menu: bool) -> list[click.Command]:
    """Those that replace another command, and for a menu, which asks at every key, the rest."""
    if _LISTING_OTHERS.get():
        return []
    token = _LISTING_OTHERS.set(True)
    try:
        taken = await harness.commands()
    finally:
        _LISTING_OTHERS.reset(token)
    library = await library_of(harness, newer_than=time.monotonic() - _FRESH_SECONDS)
    return [
        _command(name, f"{skill.hint} {skill.description}".strip())
        for name, skill in library.by_name.items()
        if skill.for_user and (name in _GIVE_WAY if name in taken else for_menu)
    ]


@lru_cache(maxsize=4096)
def _command(name: str, summary: str) -> click.Command:
    @click.command(name, help=summary, context_settings={"allow_extra_args": True})
    @click.pass_obj
    async def command(context: CommandContext) -> int:
        line = f"/{name} {context.typed}".rstrip()
        return (await context.require_session().prompt(line)).exit_code

    return command


@hookimpl
def register_hookspecs() -> list[type]:
    return [AssetHooks]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("skills", SkillSettings)]


@hookimpl
async def register_tools(session: Session) -> list[Tool]:
    library = await library_of(session.harness)
    usable = [found for found in library.all if found.for_model and found.source is not BUILT_IN]
    tools = [learn_skill] if session.harness.has_project else []
    if usable or session.state(LOADED).get():
        tools.append(replace(skill, upfront=any(not found.is_command for found in usable)))
    return tools


@hookimpl
async def register_context(session: Session) -> list[Section]:
    return await sections_for(session)


@hookimpl
async def register_commands(harness: Harness) -> list[click.Command]:
    """With no menu, `/name` can stay a prompt, for `before_prompt`, unless a command has it."""
    if not (sessions := harness.live_sessions.values()):
        return []
    attended = any(session.state(ATTENDED).get() for session in sessions)
    return await skill_commands(harness, for_menu=attended)


@hookimpl
async def before_prompt(session: Session, message: UserMessage) -> UserMessage | None:
    # A child's prompt is a model's words, which must not start what only the user may.
    if session.parent or message.source != "user" or not message.text.startswith("/"):
        return None
    return await invoke(session, message)


@hookimpl
async def takes_command(session: Session, name: str) -> bool:
    return name.lower() in (await library_of(session.harness)).by_name


@hookimpl
async def check_tool_call(
    session: Session, call: ToolCall, effects: Sequence[Effect]
) -> Verdict | None:
    in_use = session.state(LOADED).get() or limits_of(session) or grants_of(session)
    return await judge(session, call, effects) if call.name and in_use else None


@hookimpl(optionalhook=True)
def hand_over_state(session: Session) -> dict[str, object] | None:
    state = {STARTER_LIMITS.name: limits_of(session), STARTER_HOOKS.name: all_hooks(session)}
    return {name: kept for name, kept in state.items() if kept} or None


@hookimpl(optionalhook=True)
@when(state=[HELD, GUARDING, STARTER_HOOKS])
def list_scoped_hooks(session: Session) -> list[ScopedHooks]:
    return list(map(in_force, own_hooks(session)))


@hookimpl(optionalhook=True)
async def list_scoped_hook_files(harness: Harness) -> list[ScopedHooks]:
    found = []
    for each in (await library_of(harness)).all:
        with suppress(AssetError):
            found += [scoped_hooks(harness, each, whole_text(each.path)[0])] if each.hooks else []
    return found


@hookimpl
async def list_files_to_trust(harness: Harness) -> list[Path]:
    powerful = (each for each in (await library_of(harness)).all if each.hooks or each.approves)
    return [Path(each.path) for each in powerful if needs_trust(harness, each)]


@hookimpl(optionalhook=True)
async def list_foreign(harness: Harness) -> list[Foreign]:
    from .accounting import account  # noqa: PLC0415

    return list(account(harness, await library_of(harness)))


@hookimpl(optionalhook=True)
async def give_skill(session: Session, names: Sequence[str], trusted: bool) -> bool:
    by_name = (await library_of(session.harness)).by_name
    found = next((by_name[name] for name in map(str.lower, names) if name in by_name), None)
    if not (found and found.for_model):
        return False
    if all(loaded.name != found.name for loaded in session.state(LOADED).get()):
        if not trusted:
            await require_name_allowed(session, found)
        from .loading import load  # noqa: PLC0415

        await load(session, found, "", "agent" if trusted else "model")
    return True


@hookimpl
@when(event=[Attended, TurnEnded])
def on_event(session: Session, event: Event) -> None:
    if isinstance(event, Attended):
        session.state(ATTENDED).set(True)
    elif isinstance(event, TurnEnded):
        session.state(TURN_LIMITS).set(())
        session.state(TURN_GRANTS).set(())
