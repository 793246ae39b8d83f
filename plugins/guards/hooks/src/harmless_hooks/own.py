"""Hooks in Harmless's own format: `pre` may block a call, and `post` may replace its result."""

import re

from harmless_assets import Hook, HookReply, Payload
from harmless_hookspecs import Deny, Session, ToolCall, ToolResult, replace, to_json

from .active import hooks_for
from .running import HookFailed, capped, json_in, name_of, report, run_hook

_DIRECTIVE = re.compile(
    r"^[ \t]*(?:block[ \t]*(?::(?P<reason>.*)|\r?$)|replace[ \t]*:[ \t]?(?P<text>(?s:.*)))",
    re.IGNORECASE | re.MULTILINE,
)


async def judge(session: Session, call: ToolCall) -> Deny | None:
    """The first block stands, and a failure blocks."""
    for hook in _matching(session, "pre", call):
        try:
            reply = await run_hook(session, hook, _payload(hook, call, None))
        except HookFailed as failure:
            report(session, failure)
            return Deny(str(failure))
        said = {"decision": "block", "reason": _complaint(reply)} if reply.code else _said(reply)
        if str(said.get("decision")).strip().lower() == "block":
            reason = capped(str(said.get("reason") or "")) or "it gave no reason."
            return Deny(f"{name_of(hook)} blocked it: {reason}")
    return None


async def revise(session: Session, call: ToolCall, result: ToolResult) -> ToolResult:
    """Replacements chain, and a failure changes nothing."""
    for hook in _matching(session, "post", call):
        try:
            reply = await run_hook(session, hook, _payload(hook, call, result.text))
            if reply.code:
                raise HookFailed(hook, _complaint(reply))
        except HookFailed as failure:
            report(session, failure)
            continue
        if (text := _said(reply).get("replace")) is not None:
            text = text if isinstance(text, str) else to_json(text)
            result = replace(result, text=text, images=())
    return result


def _matching(session: Session, event: str, call: ToolCall) -> list[Hook]:
    return [hook for hook in hooks_for(session, event) if hook.matcher in ("", call.name)]


def _payload(hook: Hook, call: ToolCall, result: str | None) -> Payload:
    return {"event": hook.event, "tool": call.name, "arguments": call.arguments, "result": result}


def _complaint(reply: HookReply) -> str:
    return reply.error.strip() or reply.text.strip() or f"it exited with code {reply.code}."


def _said(reply: HookReply) -> Payload:
    if (data := json_in(reply)) is not None:
        return data
    if not (found := _DIRECTIVE.search(reply.text)):
        return {}
    if found["text"] is not None:
        return {"replace": found["text"].rstrip("\r\n")}
    return {"decision": "block", "reason": found["reason"]}
