"""Noticing that the model goes round in circles.

A call repeats when its arguments and its result are both as before. Any call that brings something
new starts the count again, so tests that are rerun after each different edit never count.
"""

import json
from collections import Counter

from msgspec import Struct, field

from harmless_hookspecs import Effect, Notice, Run, Session, StateKey, ToolCall, ToolResult

from .settings import SupervisorSettings
from .watch import has_live_job

_TRIES_AFTER_WARNING = 2


class Repeats(Struct):
    seen: set[int] = set()
    counts: Counter[int] = field(default_factory=Counter)
    """Since the last new thing."""
    this_step: set[int] = set()
    """Twins in one reply count once, since the model has seen neither's result."""
    warned: bool = False
    stop: str = ""


REPEATS = StateKey[Repeats]("supervisor.repeats", Repeats, Repeats, "process")


def count(
    session: Session, call: ToolCall, result: ToolResult, effects: tuple[Effect, ...]
) -> None:
    most = session.harness.settings(SupervisorSettings).max_repeats
    if not most or _is_waiting(session, result, effects):
        return
    repeats = session.state(REPEATS).get()
    arguments = json.dumps(call.arguments, sort_keys=True)
    mark = hash((call.name, arguments, call.malformed, result.text, result.images))
    if mark in repeats.this_step:
        return
    repeats.this_step.add(mark)
    if mark not in repeats.seen:
        repeats.seen.add(mark)
        repeats.counts.clear()
        repeats.warned, repeats.stop = False, ""
    repeats.counts[mark] += 1
    times = repeats.counts[mark]
    name = call.arguments.get("name", call.name) if call.name == "call_tool" else call.name
    what = f"made the same {name} call {times} times with the same result"
    if times >= most and repeats.warned:
        repeats.stop = f"Stopped, because the model {what}. Tell it what to try instead."
    elif times >= max(most - _TRIES_AFTER_WARNING, 2) and not repeats.warned:
        repeats.warned = True
        session.emit(Notice(f"The model has {what}. It was told to change course."))
        session.post(
            f"You have {what}. Try something else, or tell the user what blocks you. "
            "If you keep repeating it, the turn will be stopped."
        )


def _is_waiting(session: Session, result: ToolResult, effects: tuple[Effect, ...]) -> bool:
    if "job" in result.details:
        return "exit_code" not in result.details
    sleeps = any(isinstance(e, Run) and "sleep" in e.command.split() for e in effects)
    return sleeps and has_live_job(session)
