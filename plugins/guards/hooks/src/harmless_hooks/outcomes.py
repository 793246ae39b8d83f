"""What the replies of hooks in Claude Code's format amount to."""

import re
from collections.abc import Iterable
from typing import Any, Literal

import msgspec

from harmless_assets import Hook, HookReply
from harmless_hookspecs import Notice, Session, Value, replace

from .running import MODEL_KINDS, HookFailed, capped, json_in, name_of, report, sentence
from .state import HookOutcome

_TEXT_IS_CONTEXT = ("UserPromptSubmit", "SessionStart")
# `grep -q x && exit 2` ends with 1 whenever all is well, so that code alone is no sign of a crash.
_CRASH = (
    r"(?m)^Traceback |^\s*\w*Error\b|No such file|No module named|Module not found|: not found|"
    r"command not found|Permission denied|panicked at|unbound variable"
)
_CANNOT_START = 126


class _Decision(Value, frozen=True, rename="camel"):
    """A PermissionRequest hook's."""

    behavior: Literal["allow", "deny"]
    message: str | None = None
    interrupt: bool | None = None
    updated_input: dict[str, Any] | None = None


class _Specific(Value, frozen=True, rename="camel"):
    hook_event_name: str
    additional_context: str | None = None
    permission_decision: Literal["allow", "deny", "ask", "defer"] | None = None
    permission_decision_reason: str | None = None
    updated_input: dict[str, Any] | None = None
    updated_tool_output: Any = None
    decision: _Decision | None = None


class _Said(Value, frozen=True, rename="camel"):
    go_on: bool = msgspec.field(default=True, name="continue")
    stop_reason: str | None = None
    system_message: str | None = None
    decision: str | None = None
    reason: str | None = None
    ok: bool | None = None
    hook_specific_output: _Specific | None = None


def combine(outcomes: Iterable[HookOutcome]) -> HookOutcome:
    """Of two rewrites, the later hook's stands."""
    each = list(outcomes)

    def joined(field: str) -> str:
        return "\n".join(dict.fromkeys(filter(None, (getattr(one, field) for one in each))))

    def last(field: str) -> Any:
        return next((v for one in each[::-1] if (v := getattr(one, field)) is not None), None)

    return HookOutcome(
        joined("objection"),
        joined("halt"),
        joined("context"),
        joined("ask"),
        tuple(allowed for one in each for allowed in one.allowed),
        last("updated_input"),
        last("updated_output"),
    )


def failed(session: Session, hook: Hook, failure: HookFailed) -> HookOutcome:
    """A check that gave no verdict is no permission."""
    report(session, failure)
    return HookOutcome(ask=sentence(failure) if hook.event == "PreToolUse" else "")


def interpret(session: Session, hook: Hook, reply: HookReply, shown: Any) -> HookOutcome:
    """`shown` is the `tool_input` that the hook was given."""
    said, doubt = None, ""
    try:
        said = _parse(hook, reply)
    except HookFailed as failure:
        doubt = failed(session, hook, failure).ask
    else:
        if said is None and reply.code not in (0, 2):
            exited = HookFailed(hook, f"exit code {reply.code}. {reply.error}")
            crashed = not 0 < reply.code < _CANNOT_START or re.search(_CRASH, reply.error)
            doubt = failed(session, hook, exited).ask * bool(crashed)
    plain = not reply.code and not reply.text.lstrip().startswith("{")
    context = reply.text if plain and said is None and hook.event in _TEXT_IS_CONTEXT else ""
    said = said or _Said()
    specific = said.hook_specific_output or _Specific(hook.event)
    if hook.event == "PermissionRequest" and (ruling := specific.decision):
        verb = "block" if ruling.behavior == "deny" else "allow"
        goes_on = said.go_on and not ruling.interrupt
        said = replace(said, decision=verb, reason=ruling.message, go_on=goes_on)
        specific = replace(specific, updated_input=ruling.updated_input)
    if said.system_message and not hook.guards_only:
        session.emit(Notice(capped(said.system_message), "info"))

    def because(reason: str | None, verb: str) -> str:
        return capped(reason or "") or f"{name_of(hook)} {verb}, and gave no reason."

    reason = specific.permission_decision_reason or said.reason
    decision = specific.permission_decision if hook.event == "PreToolUse" else None
    objects = said.decision == "block" or (said.ok is False and hook.kind in MODEL_KINDS)
    if reply.code == 2:
        objects, reason = True, reply.error.strip() or reason
    rewritten = specific.updated_input
    # A model is asked only whether it objects.
    allows = (decision or said.decision) in ("allow", "approve") and hook.kind not in MODEL_KINDS
    allows &= not (hook.codex and hook.event == "PreToolUse")  # There it only goes with a rewrite.
    outcome = HookOutcome(
        because(reason, "objected") if objects or decision == "deny" else "",
        "" if said.go_on else because(said.stop_reason, "ended the turn"),
        capped(specific.additional_context or context),
        because(reason, "asks") if decision in ("ask", "defer") else doubt,
        (shown if rewritten is None else rewritten,) if allows else (),
        rewritten,
        specific.updated_tool_output,
    )
    if hook.guards_only:
        return HookOutcome(outcome.objection, outcome.halt, ask=outcome.ask)
    if hook.codex and hook.event == "PostToolUse" and outcome.objection:
        return replace(outcome, objection="", updated_output=outcome.objection)
    return outcome


def _parse(hook: Hook, reply: HookReply) -> _Said | None:
    if hook.kind not in MODEL_KINDS and not reply.text.lstrip().startswith("{"):
        return None
    if (data := json_in(reply)) is None:
        raise HookFailed(hook, f"its reply is not a JSON object: {reply.text:.200}")
    try:
        said = msgspec.convert(data, _Said)
    except ValueError as error:
        raise HookFailed(hook, f"its reply has the wrong form. {error}.") from None
    if said.hook_specific_output and said.hook_specific_output.hook_event_name != hook.event:
        raise HookFailed(hook, f'"hookEventName" in its reply must be "{hook.event}".')
    return said
