"""Skills and Markdown commands for Harmless."""

from collections.abc import Sequence

import click

from harmless_assets import AssetHooks
from harmless_hookspecs import (
    Attended,
    Effect,
    Event,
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
    when,
)

from .catalogue import sections_for
from .loading import judge
from .slash import invoke, skill_commands
from .state import ATTENDED, LOADED, STARTER_LIMITS, TURN_LIMITS, SkillSettings, limits_of
from .tools import save_skill, skill_names, tools_for

__all__ = ["save_skill", "skill_names"]


@hookimpl
def register_hookspecs() -> list[type]:
    return [AssetHooks]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("skills", SkillSettings)]


@hookimpl
async def register_tools(session: Session) -> list[Tool]:
    return await tools_for(session)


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
def check_tool_call(session: Session, call: ToolCall, effects: Sequence[Effect]) -> Verdict | None:
    if not call.name or not (session.state(LOADED).get() or limits_of(session)):
        return None
    return judge(session, call, effects)


@hookimpl(optionalhook=True)
def hand_over_state(session: Session) -> dict[str, object] | None:
    return {STARTER_LIMITS.name: limits} if (limits := limits_of(session)) else None


@hookimpl
@when(event=[Attended, TurnEnded])
def on_event(session: Session, event: Event) -> None:
    if isinstance(event, Attended):
        session.state(ATTENDED).set(True)
    elif isinstance(event, TurnEnded):
        session.state(TURN_LIMITS).set(())
