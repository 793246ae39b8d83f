"""Making a session into an agent, and running a subagent to its end."""

import asyncio
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

from msgspec import Struct

from harmless_assets import Hook, HookReply, hook_prompt
from harmless_hookspecs import (
    ROLES,
    TIERS,
    HarmlessError,
    Notice,
    Session,
    StateKey,
    one_line,
    replace,
    require_plugin,
    routed_model,
)

from .equipment import equip, for_the_log
from .finding import BUILD, named_agent
from .limits import NO_NESTING
from .values import OPENED_ON, ROLE, Agent, AgentResult, Role, SubagentSettings, is_subagent

_LONGEST_TITLE = 60
_CLAUDE_TIERS = {"haiku": "fast", "sonnet": "balanced", "opus": "reasoning", "fable": "reasoning"}


class _Queue(Struct):
    places: asyncio.Semaphore
    interrupts: int = 0


_QUEUE = StateKey[_Queue | None]("subagents.queue", object, lambda: None, "process")


async def run_agent(
    session: Session,
    prompt: str,
    *,
    agent: str | Agent | None = None,
    model: str | None = None,
    tools: Collection[str] | None = None,
    read_only: bool = False,
    worktree: str | None = None,
    title: str = "",
) -> AgentResult:
    """Have a child of `session` do a task, and close it.

    `model` replaces the definition's, while `tools` and `read_only` narrow it. How the child's
    turn ended is in the result. `HarmlessError` means that no child could start.
    """
    require_plugin(session.harness, "subagents")  # Its guard holds the child to its limits.
    if is_subagent(session):
        raise HarmlessError(NO_NESTING[0].upper() + NO_NESTING[1:])
    if not prompt.strip():
        raise HarmlessError("The subagent's prompt is empty. Say what it should do.")
    chosen = await named_agent(session, agent) if isinstance(agent, str) else agent
    chosen = chosen or Agent(BUILD.name)
    if read_only:
        chosen = replace(chosen, sandbox="read-only")
    if chosen.isolated and not worktree:
        worktree = f"agent-{os.urandom(4).hex()}"
    role = Role(chosen, None if tools is None else tuple(tools))
    queue = _queue_of(session)
    interrupts = queue.interrupts
    async with queue.places:
        if queue.interrupts != interrupts:
            return AgentResult("", "", "aborted", "Interrupted.")
        model = await model_for(session, model or chosen.model or "subagent")
        checkout = await _checkout(session, worktree) if worktree else None
        result = await _run(session, prompt, role, model, title or chosen.name, checkout)
        # A turn cancels those that wait. A command has no turn, so they are told this way.
        if result.outcome == "aborted" and not session.busy:
            queue.interrupts += 1
        return result


async def run_as_hook(session: Session, hook: Hook, payload: dict[str, Any]) -> HookReply:
    """It does not queue, since the subagents that hold every place may be waiting for it."""
    role = Role(Agent("hook", sandbox="read-only"))
    model = await model_for(session, hook.fields.get("model") or "hook")
    result = await _run(session, hook_prompt(hook, payload), role, model, f"{hook.event} hook")
    if result.outcome != "done":
        raise HarmlessError(f"its agent did not finish: {result.error}")
    return HookReply(result.text)


async def _run(
    session: Session,
    prompt: str,
    role: Role,
    model: str | None,
    title: str,
    checkout: Path | None = None,
) -> AgentResult:
    child = await session.child(model=model, cwd=checkout)
    try:
        child.title = _distinct(session, title)
        await take_role(child, role)
        ended = await child.prompt(prompt)
        folder = str(checkout) if checkout else None
        return AgentResult(ended.text, child.id, ended.outcome, ended.error, folder)
    finally:
        await child.close()


async def _checkout(session: Session, name: str) -> Path:
    found = await session.harness.hooks.strict.first("open_checkout", session=session, name=name)
    if found is None:
        raise HarmlessError(
            f"No plugin can open the worktree {name!r}, so the subagent did not start. "
            "Enable the worktree plugin, or do without a worktree."
        )
    return Path(found)


def _distinct(session: Session, title: str) -> str:
    """The title labels the child's questions, so no running sibling may share it."""
    title = one_line(title)[:_LONGEST_TITLE]
    taken = {s.title for s in session.harness.live_sessions.values() if s.parent is session}
    numbered = (f"{title} {number}" for number in range(2, len(taken) + 3))
    return next(name for name in (title, *numbered) if name not in taken)


def _queue_of(session: Session) -> _Queue:
    if (queue := session.state(_QUEUE).get()) is None:
        queue = _Queue(asyncio.Semaphore(session.harness.settings(SubagentSettings).max_parallel))
        session.state(_QUEUE).set(queue)
    return queue


async def take_role(session: Session, role: Role) -> None:
    session.state(ROLE).set(replace(role, agent=for_the_log(session.harness, role.agent)))
    if role.agent.sandbox == "read-only":
        await session.harness.hooks.strict.collect("hold_to_reading", session=session)
    chosen_by_user = session.parent is None and session.harness.source_of("effort") == "flag"
    if role.agent.effort and not chosen_by_user:
        await session.use(effort=role.agent.effort)
    if is_subagent(session):
        await equip(session, role.agent)
    session.refresh()


async def become_main(session: Session, name: str) -> None:
    """An untrusted project cannot replace or break the agent that the user starts with."""
    keep = "" if session.harness.trust.granted else name.lower()
    agent = await named_agent(session, name, keep=keep)
    await take_role(session, Role(agent))
    if agent.model and session.harness.source_of("model") != "flag":
        session.state(OPENED_ON).set(str(await session.model()))


async def settle_main_model(session: Session) -> None:
    """Left until the first prompt, when there is somebody to consent to another connection."""
    opened_on, role = session.state(OPENED_ON).get(), session.state(ROLE).get()
    session.state(OPENED_ON).set(None)
    if role and role.agent.model and opened_on == str(await session.model()):
        await session.use(await model_for(session, role.agent.model))


async def model_for(session: Session, name: str) -> str | None:
    """The CONNECTION/MODEL that a definition means, or None for the session's own."""
    word = _CLAUDE_TIERS.get(name.lower(), name.lower())
    if word == "inherit":
        return None
    if word in (*TIERS, *ROLES):
        return await routed_model(session, word)
    connection, _, model = name.partition("/")
    if connection in await session.harness.connections():
        return await routed_model(session, f"{connection}/{model}")
    own = await session.model()
    if name == own.name or name in await _offered(session, own.connection):
        return f"{own.connection}/{name}"
    session.emit(
        Notice(
            f"{own} stands in for the model {name!r}, which {own.connection} does not list. "
            f"Write CONNECTION/MODEL, or one of {', '.join(TIERS)}."
        )
    )
    return None


async def _offered(session: Session, connection: str) -> list[str]:
    try:
        return [model.name for model in await session.harness.list_models(connection)]
    except HarmlessError:
        return []
