"""Subagents for Harmless."""

from collections.abc import Sequence
from pathlib import Path

from harmless_assets import AssetHooks, Foreign, HookKind, ScopedHooks
from harmless_hookspecs import (
    Deny,
    Effect,
    Event,
    Harness,
    HistoryChanged,
    Opening,
    Option,
    Reply,
    Section,
    Session,
    Settings,
    Tool,
    ToolCall,
    hookimpl,
    when,
)

from .equipment import equip, files_to_trust, scoped_hooks
from .finding import agents_of, find_agents
from .limits import check_steps, judge, withheld
from .running import become_main, run_agent, run_as_hook, settle_main_model
from .tools import each_once, sections_for, spawn_agent
from .values import (
    EQUIPPED,
    OPENED_ON,
    ROLE,
    Agent,
    AgentResult,
    Specifications,
    SubagentSettings,
    is_subagent,
)

__all__ = ["Agent", "AgentResult", "find_agents", "is_subagent", "run_agent"]


@hookimpl
def register_hookspecs() -> list[type]:
    return [AssetHooks, Specifications]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("subagents", SubagentSettings)]


@hookimpl
def register_options() -> list[Option]:
    return [Option("--agent", "subagents.main", "Run a definition as the main agent.", "NAME")]


@hookimpl(optionalhook=True)
def register_hook_kinds() -> list[HookKind]:
    return [HookKind("agent", run_as_hook, required=("prompt",))]


@hookimpl
@when(child=False)
def register_tools() -> list[Tool]:
    return [spawn_agent]


@hookimpl
def withhold_tools(session: Session, tools: Sequence[Tool]) -> list[str] | None:
    if not _is_limited(session):
        return None
    return withheld(session, tools)


@hookimpl
async def register_context(session: Session) -> list[Section]:
    return await sections_for(session)


@hookimpl
async def session_opened(session: Session, how: Opening) -> None:
    harness = session.harness
    name = harness.settings(SubagentSettings).main
    asked_now = how == "resume" and harness.source_of("subagents.main") == "flag"
    if name and (how == "new" or asked_now):
        await become_main(session, name)


@hookimpl(tryfirst=True)
async def before_prompt(session: Session) -> None:
    role = session.state(ROLE).get()
    # Not as the session opens: there is nobody to ask yet, and commands open one only to look.
    if role and not (is_subagent(session) or session.state(EQUIPPED).get()):
        await equip(session, role.agent)
        session.state(EQUIPPED).set(True)
    if session.state(OPENED_ON).get():
        await settle_main_model(session)
    elif (agent := _delegate(session)) and not session.transcript:
        notes = await session.harness.hooks.collect(
            "subagent_starting", session=session, agent=agent
        )
        for note in filter(None, notes):
            session.post(note)


@hookimpl
@when(event=HistoryChanged)
def on_event(session: Session, event: Event) -> None:
    if event == HistoryChanged("rewind"):  # It may have gone back to before its skills were loaded.
        session.state(EQUIPPED).set(False)


@hookimpl(tryfirst=True)
def before_request(session: Session) -> None:
    if _delegate(session):
        check_steps(session)


@hookimpl(tryfirst=True)
def check_tool_call(session: Session, call: ToolCall, effects: Sequence[Effect]) -> Deny | None:
    if not _is_limited(session):
        return None
    return judge(session, call, effects)


@hookimpl
async def before_stop(session: Session, reply: Reply) -> str | None:
    if not (agent := _delegate(session)):
        return None
    notes = await session.harness.hooks.collect(
        "subagent_stopping", session=session, agent=agent, reply=reply
    )
    return "\n".join(notes) or None


@hookimpl(optionalhook=True)
@when(state=ROLE)
def list_scoped_hooks(session: Session) -> list[ScopedHooks]:
    role, above = session.state(ROLE).get(), session.parent and session.parent.state(ROLE).get()
    if not (role and role.agent.equipment.hooks) or role == above:
        return []
    return [scoped_hooks(role.agent, subagent=is_subagent(session))]


@hookimpl(optionalhook=True)
async def list_scoped_hook_files(harness: Harness) -> list[ScopedHooks]:
    agents = each_once(await agents_of(harness)).values()
    return [scoped_hooks(agent, subagent=True) for agent in agents if agent.equipment.hooks]


@hookimpl
async def list_files_to_trust(harness: Harness) -> list[Path]:
    agents = (await agents_of(harness)).values()
    return [path for agent in agents for path in files_to_trust(harness, agent)]


@hookimpl(optionalhook=True)
async def list_foreign(harness: Harness) -> list[Foreign]:
    from .accounting import account  # noqa: PLC0415

    return await account(harness)


def _is_limited(session: Session) -> bool:
    return is_subagent(session) or session.state(ROLE).get() is not None


def _delegate(session: Session) -> str | None:
    """The name of a subagent's definition."""
    role = session.state(ROLE).get()
    return role.agent.name if role and is_subagent(session) else None
