"""Claude Code's hooks around a tool call.

PreToolUse runs before the guards, so that they judge what it rewrites. Its verdict is held until
they are asked. Only then is it known which files a patch changes, so hooks hear of those then.
"""

import asyncio
import os
import re
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from harmless_hookspecs import (
    NO,
    YES,
    Allow,
    Answer,
    Ask,
    Deny,
    Effect,
    Notice,
    Read,
    Run,
    Session,
    ToolCall,
    ToolResult,
    Verdict,
    Write,
    in_mode,
    only_reads,
    replace,
)
from harmless_permissions import is_from_command, parse_rule, rule_applies

from . import own
from .active import hooks_for, stalled_guards
from .activity import why_off
from .codex_views import codex_views, reading_views
from .firing import run_together
from .matching import matches, might_match
from .outcomes import combine
from .state import PROGRESS, HookOutcome
from .views import (
    View,
    file_views,
    link_views,
    own_arguments,
    response,
    result_text,
    whole_view,
)


async def rewrite(session: Session, call: ToolCall) -> ToolCall | None:
    progress = session.state(PROGRESS).get()
    if progress.halt or not (view := whole_view(session, call)):
        return None
    outcome = await _fire(session, "PreToolUse", view)
    final = view.input if outcome.updated_input is None else outcome.updated_input
    if final != view.input:
        call = replace(call, arguments=own_arguments(call.name, final))
    progress.heard[call.id] = call, _settled(outcome, final)
    return call


async def check(session: Session, call: ToolCall, effects: Sequence[Effect]) -> Verdict | None:
    # They have heard of this command, and what they said of it is no verdict on a host.
    if is_from_command(session, call, effects):
        return None
    verdict = await _judge(session, call, effects) if hooks_for(session, "PreToolUse") else None
    if not isinstance(verdict, Deny | Ask):
        verdict = _doubt(session, call, effects) or verdict
    if isinstance(verdict, Deny):
        return verdict
    denial = await own.judge(session, call) or await _forestall(session, call, effects, verdict)
    return denial or verdict


async def _forestall(
    session: Session, call: ToolCall, effects: Sequence[Effect], verdict: Verdict | None
) -> Deny | None:
    """A guard's question goes to no plugin, so PermissionRequest hooks can deny it only here."""
    if not hooks_for(session, "PermissionRequest"):
        return None
    others = await session.harness.hooks.strict.collect(
        "check_tool_call", session=session, call=replace(call, id=""), effects=effects
    )
    if not any(isinstance(each, Ask) for each in (verdict, *others)):
        return None
    answer = await permit(session, call, effects)
    return Deny(answer.text) if answer and not answer.accepted else None


async def surround(
    session: Session,
    call: ToolCall,
    effects: Sequence[Effect],
    run: Callable[[], Awaitable[ToolResult]],
) -> ToolResult:
    views = _views_of(session, call, effects)  # Now, while a new file is still known to be new.
    started = time.monotonic()
    result = await run()
    if (task := asyncio.current_task()) and task.cancelling():  # The tool outlived an abort.
        return result
    result = await _follow(session, views, result, time.monotonic() - started)
    return await own.revise(session, call, result)


async def _judge(session: Session, call: ToolCall, effects: Sequence[Effect]) -> Verdict | None:
    heard, earlier = session.state(PROGRESS).get().heard.pop(call.id, (None, HookOutcome()))
    whole, files = whole_view(session, call), file_views(session, call, effects)
    links = link_views([whole, *files] if whole else files, effects)
    outcomes = []
    if whole:
        # Another plugin may have rewritten the call since.
        outcomes.append(earlier if heard == call else await _judge_as_it_is(session, whole))
    theirs = [*codex_views(session, call, effects), *reading_views(session, call, effects)]
    for view in (*files, *links, *theirs):
        if not any(outcome.objection or outcome.halt for outcome in outcomes):
            outcomes.append(await _judge_as_it_is(session, view))
    total = combine(outcomes)
    if total.context:
        session.post(total.context)
    if reason := total.objection or total.halt:
        return Deny(f"a PreToolUse hook blocked it: {reason}")
    if total.ask:
        return Ask(total.ask)
    # Codex's hooks cannot allow here.
    allowed = [bool(outcome.allowed) for outcome in outcomes[: len(outcomes) - len(theirs)]]
    by_name = whole is not None and allowed[0] and (bool(files) or all(allowed))
    by_file = bool(files) and all(allowed[bool(whole) :]) and _only_changes_files(effects)
    return Allow("a PreToolUse hook allowed it") if by_name or by_file else None


def _doubt(session: Session, call: ToolCall, effects: Sequence[Effect]) -> Ask | None:
    """A guard that cannot run is no permission."""
    if not (hooks := stalled_guards(session)):
        return None
    paths = [effect.path for effect in effects if isinstance(effect, Read | Write)]
    paths += re.findall(r"[\w./*-]+", " ".join(e.command for e in effects if isinstance(e, Run)))
    paths += [os.path.relpath(session.cwd / path, session.cwd) for path in paths]
    for hook in hooks:
        # Else a clone could make each read a question, until the user trusts it to be rid of them.
        is_a_strangers = hook.project and not (hook.scoped or session.harness.trust.granted)
        if (
            is_a_strangers
            and might_match(hook.matcher, ["-"], [])
            and all(map(only_reads, effects))
        ):
            continue
        if any(
            view.is_for(hook)
            and might_match(hook.matcher, view.names, paths)
            and _holds(session, hook.condition, view)
            for view in _views_of(session, call, effects)
        ):
            return Ask(f"The PreToolUse hook at {hook.place} cannot check it: {why_off(hook)}")
    return None


async def permit(session: Session, call: ToolCall, effects: Sequence[Effect]) -> Answer | None:
    """What PermissionRequest hooks make of a question. An allow must be for the whole call."""
    views = _views_of(session, call, effects)
    views += link_views(views, effects)
    outcomes = [await _fire(session, "PermissionRequest", view) for view in views]
    if reason := (total := combine(outcomes)).objection or total.halt:
        return Answer(NO, f"A PermissionRequest hook denies it: {reason}")
    if total.updated_input is not None and all(v.input != total.updated_input for v in views):
        session.emit(Notice("A PermissionRequest hook cannot change a call, so this one asks."))
        return None
    if in_mode(session, "plan") and not all(map(only_reads, effects)):
        return None
    ours = [(v, bool(o.allowed)) for v, o in zip(views, outcomes, strict=True) if not v.codex]
    named = [allowed for view, allowed in ours if view.call == call]
    files = [allowed for view, allowed in ours if view.call != call]
    patches = [bool(o.allowed) for v, o in zip(views, outcomes, strict=True) if v.codex]
    answers = [named, *[files, patches] * _only_changes_files(effects)]
    return Answer(YES) if any(each and all(each) for each in answers) else None


def _views_of(session: Session, call: ToolCall, effects: Sequence[Effect]) -> list[View]:
    whole = filter(None, [whole_view(session, call)])
    return [*whole, *file_views(session, call, effects), *codex_views(session, call, effects)]


async def _follow(
    session: Session, views: Sequence[View], result: ToolResult, seconds: float
) -> ToolResult:
    outcomes, timing = [], {"duration_ms": round(seconds * 1000)}
    for view in views:
        if view.file and not (result.is_error or os.path.isfile(view.file)):
            continue  # A formatter has nothing to do for a file that is gone.
        outcome = await _fire(session, "PostToolUse", view, result, **timing)
        if result.is_error:
            failed = {"error": result.text, "is_interrupt": False, **timing}
            outcome = combine(
                [outcome, await _fire(session, "PostToolUseFailure", view, None, **failed)]
            )
        if outcome.updated_output is not None:
            text = result_text(view, result, outcome.updated_output)
            result = replace(result, text=text, images=())
        outcomes.append(outcome)
    total = combine(outcomes)
    remarks = [f"A hook says: {text}" for text in (total.objection, total.context) if text]
    return replace(result, text="\n\n".join([result.text, *remarks]))


async def _fire(
    session: Session, event: str, view: View, result: ToolResult | None = None, **more: Any
) -> HookOutcome:
    hooks = [
        hook
        for hook in hooks_for(session, event)
        if view.is_for(hook)
        # Codex tests a pattern against each name, and has no other event for a failure.
        and any(
            matches(hook.matcher, view.names[n:])
            for n in range(len(view.names) if view.codex else 1)
        )
        and (hook.codex or not (result and result.is_error))
        and _holds(session, hook.condition, view)
    ]
    fields = {"tool_name": view.names[0], "tool_input": view.input, "tool_use_id": view.call.id}
    if result and hooks:
        fields["tool_response"] = response(view, result)
    return await run_together(session, hooks, fields | more)


def _holds(session: Session, condition: str, view: View) -> bool:
    if not condition:
        return True
    return rule_applies(session, parse_rule(condition, claude=True), view.call, view.effects)


async def _judge_as_it_is(session: Session, view: View) -> HookOutcome:
    outcome = await _fire(session, "PreToolUse", view)
    if outcome.updated_input not in (None, view.input) and not outcome.objection:
        return HookOutcome(
            "it changes the arguments, which cannot be done for this call. For a file, use "
            "write_file or replace, with a path that leads through no link."
        )
    return _settled(outcome, view.input)


def _settled(outcome: HookOutcome, final: dict[str, Any]) -> HookOutcome:
    """An allow counts only for the very arguments that its hook saw or supplied."""
    return replace(outcome, allowed=tuple(seen for seen in outcome.allowed if seen == final))


def _only_changes_files(effects: Sequence[Effect]) -> bool:
    written = {effect.path for effect in effects if isinstance(effect, Write)}
    return all(isinstance(effect, Read | Write) and effect.path in written for effect in effects)
