"""Firing one of Claude Code's events."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from harmless_assets import Hook, Payload
from harmless_hookspecs import Notice, Session, replace, to_json

from .outcomes import combine, failed, interpret
from .payloads import common_fields, shown_to
from .running import HookFailed, run_hook
from .state import PROGRESS, HookOutcome, root_of

_MOST_REFUSED_STOPS = 8


async def run_at_stop(session: Session, hooks: Sequence[Hook], fields: Payload) -> HookOutcome:
    progress = session.state(PROGRESS).get()
    outcome = await run_together(session, hooks, {"stop_hook_active": progress.sent_back, **fields})
    if outcome.halt:
        outcome = replace(outcome, objection="")
    cap = session.harness.child_environment().get("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", "")
    most = int(cap) if cap.isdecimal() else _MOST_REFUSED_STOPS
    if outcome.objection and 0 < most <= progress.stops_refused:
        session.emit(
            Notice(
                f"{hooks[0].event} hooks sent the model back {most} times in a row and it called "
                f"no tool, so the turn ends. They still say: {outcome.objection}"
            )
        )
        outcome = replace(outcome, objection="")
    progress.sent_back = bool(outcome.objection)
    progress.stops_refused = progress.stops_refused + 1 if outcome.objection else 0
    return outcome


async def run_together(session: Session, hooks: Sequence[Hook], fields: Payload) -> HookOutcome:
    """In parallel. A handler that stands in several files runs once."""
    progress, spent = session.state(PROGRESS).get(), root_of(session).state(PROGRESS).get().spent
    distinct: dict[object, Hook] = {}
    for hook in (hook for hook in hooks if hook not in spent):
        what = [sorted(hook.fields.items()), hook.environment, hook.guards_only]
        distinct.setdefault((hook.function, to_json(what)), hook)
    if not distinct:
        return HookOutcome()
    payload = await common_fields(session, hooks[0].event) | fields
    waited = []
    async with asyncio.TaskGroup() as group:
        for hook in distinct.values():
            running = _run(session, hook, shown_to(session, hook, payload))
            if hook.background:
                progress.spawn(_deliver_later(session, hook, running))
            else:
                waited.append(group.create_task(running))
    outcome = combine(task.result() for task in waited)
    if outcome.halt and session.busy:
        progress.halt = outcome.halt
    return outcome


async def _run(session: Session, hook: Hook, payload: Payload) -> HookOutcome:
    """Until it ends, or says that it goes on in the background."""
    released = asyncio.Event()
    detached = False

    def detach() -> None:
        nonlocal detached
        detached = not hook.background
        released.set()

    work = asyncio.create_task(_outcome(session, hook, payload, detach))
    work.add_done_callback(lambda _: released.set())
    try:
        await released.wait()
    except asyncio.CancelledError:
        work.cancel()
        await asyncio.wait([work])
        raise
    if not detached:
        return await work
    session.state(PROGRESS).get().spawn(_deliver_later(session, hook, work))
    return HookOutcome()


async def _outcome(
    session: Session, hook: Hook, payload: Payload, detach: Callable[[], None]
) -> HookOutcome:
    try:
        reply = await run_hook(session, hook, payload, detach)
    except HookFailed as failure:
        return failed(session, hook, failure)
    if hook.fields.get("once") and not reply.code:
        root_of(session).state(PROGRESS).get().spent.append(hook)
    return interpret(session, hook, reply, payload.get("tool_input"))


async def _deliver_later(session: Session, hook: Hook, work: Awaitable[HookOutcome]) -> None:
    outcome = await work
    if outcome.context:
        session.post(outcome.context)
    if outcome.objection and hook.wakes:
        opening = hook.fields.get("rewakeMessage") or f"A {hook.event} hook says:"
        session.post(f"{opening} {outcome.objection}", wake=True)
    elif outcome.objection:
        session.emit(Notice(f"A {hook.event} hook objects, too late: {outcome.objection}"))
