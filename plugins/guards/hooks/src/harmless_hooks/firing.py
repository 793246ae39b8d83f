"""Firing one of Claude Code's events."""

import asyncio
from collections.abc import Sequence
from typing import Any

from harmless_assets import Hook, Payload
from harmless_hookspecs import HarmlessError, Notice, Session, did_you_mean, replace, to_json
from harmless_permissions import claude_mode

from .active import hooks_for
from .matching import matches
from .outcomes import combine, failed, interpret
from .running import HookFailed, run_hook
from .state import PROGRESS, HookOutcome
from .values import CLAUDE_EVENTS

_MOST_REFUSED_STOPS = 8


async def fire(
    session: Session, event: str, match: str | None = None, **fields: Any
) -> HookOutcome:
    """Run an event's hooks. Matchers test `match`, and `fields` go into the payload.

    It is up to the caller to act on the `objection` and the `context`. For Stop and SubagentStop,
    `stop_hook_active` is filled in, and the ninth objection in a row is dropped.
    """
    if event not in CLAUDE_EVENTS:
        raise HarmlessError(
            f"There is no hook event {event!r}.{did_you_mean(event, CLAUDE_EVENTS)}"
        )
    hooks = [h for h in hooks_for(session, event) if match is None or matches(h.matcher, [match])]
    if event not in ("Stop", "SubagentStop"):
        return await run_together(session, hooks, fields)
    progress = session.state(PROGRESS).get()
    fields = {"stop_hook_active": progress.stops_refused > 0, **fields}
    outcome = await run_together(session, hooks, fields)
    if outcome.halt:
        outcome = replace(outcome, objection="")
    if outcome.objection and progress.stops_refused == _MOST_REFUSED_STOPS:
        session.emit(
            Notice(
                f"{event} hooks sent the model back {_MOST_REFUSED_STOPS} times in a row, so the "
                f"turn ends. They still say: {outcome.objection}"
            )
        )
        outcome = replace(outcome, objection="")
    progress.stops_refused = progress.stops_refused + 1 if outcome.objection else 0
    return outcome


async def fire_for_subagent(child: Session, event: str, agent: str, **fields: Any) -> HookOutcome:
    """As in Claude Code, the session named is the parent."""
    assert child.parent
    return await fire(
        child,
        event,
        agent,
        session_id=child.parent.id,
        transcript_path=str(child.parent.folder / "messages.jsonl"),
        agent_id=child.id,
        agent_type=agent,
        agent_transcript_path=str(child.folder / "messages.jsonl"),
        **fields,
    )


async def run_together(session: Session, hooks: Sequence[Hook], fields: Payload) -> HookOutcome:
    """In parallel. A handler that stands in several files runs once."""
    if not hooks:
        return HookOutcome()
    payload = {
        "session_id": session.id,
        "transcript_path": str(session.folder / "messages.jsonl"),
        "cwd": str(session.cwd),
        "permission_mode": claude_mode(session),
        "hook_event_name": hooks[0].event,
        **fields,
    }
    distinct: dict[object, Hook] = {}
    for hook in hooks:
        identity = (
            hook.function,
            to_json([sorted(hook.fields.items()), hook.environment, hook.guards_only]),
        )
        distinct.setdefault(identity, hook)
    progress = session.state(PROGRESS).get()
    waited = []
    async with asyncio.TaskGroup() as group:
        for hook in distinct.values():
            if hook.background:
                progress.spawn(_run_in_background(session, hook, payload))
            else:
                waited.append(group.create_task(_run(session, hook, payload)))
    outcome = combine(task.result() for task in waited)
    if outcome.halt and session.busy:
        progress.halt = outcome.halt
    return outcome


async def _run(session: Session, hook: Hook, payload: Payload) -> HookOutcome:
    try:
        reply = await run_hook(session, hook, payload)
    except HookFailed as failure:
        return failed(session, hook, failure)
    return interpret(session, hook, reply, payload.get("tool_input"))


async def _run_in_background(session: Session, hook: Hook, payload: Payload) -> None:
    outcome = await _run(session, hook, payload)
    if outcome.context:
        session.post(outcome.context)
    if outcome.objection and hook.wakes:
        session.post(f"A {hook.event} hook says: {outcome.objection}", wake=True)
