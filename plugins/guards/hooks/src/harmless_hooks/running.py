"""Running one hook, of any kind."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from harmless_assets import Hook, HookReply, Payload
from harmless_hookspecs import HarmlessError, Notice, Session, each_text, replace, to_json

from .commands import run_command
from .kinds import run_function, run_http, run_prompt
from .loading import hook_kinds
from .scripts import require_trusted_scripts
from .state import RUNNING
from .values import SUPPLIERS
from .variables import with_env_file

LONGEST_TEXT = 10_000
MODEL_KINDS = ("prompt", "agent")

_BUILT_IN: dict[str, Callable[[Session, Hook, Payload], Awaitable[HookReply]]] = {
    "function": run_function,
    "http": run_http,
    "prompt": run_prompt,
}
_FENCED = r"(?s)```\w*\n(.*?)\n```"


class HookFailed(HarmlessError):
    def __init__(self, hook: Hook, cause: str) -> None:
        super().__init__(f"{name_of(hook)} failed: {capped(cause)}")


def name_of(hook: Hook) -> str:
    return f"the {hook.event} hook `{hook.action:.80}` ({hook.place})"


def capped(text: str) -> str:
    text = text.strip()
    excess = len(text) - LONGEST_TEXT
    return f"{text[:LONGEST_TEXT]}\n[{excess} characters left out]" if excess > 0 else text


def sentence(failure: HookFailed) -> str:
    text = str(failure)
    return text[0].upper() + text[1:]


def report(session: Session, failure: HookFailed) -> None:
    session.emit(Notice(sentence(failure)))


def json_in(reply: HookReply) -> dict[str, Any] | None:
    try:
        data = json.loads(reply.text)
    except (ValueError, RecursionError):
        return None
    return data if isinstance(data, dict) else None


async def run_hook(
    session: Session, hook: Hook, payload: Payload, detach: Callable[[], None] | None = None
) -> HookReply:
    """Raises `HookFailed` if it could not be run to its end."""
    run = (
        partial(run_command, detach=detach) if hook.kind == "command" else _BUILT_IN.get(hook.kind)
    )
    if run is None and (added := (await hook_kinds(session.harness)).get(hook.kind)):
        run = added.run
    if run is None:
        supplier = SUPPLIERS.get(hook.kind, "a plugin")
        raise HookFailed(hook, f"{hook.kind} hooks need {supplier}, which is not loaded.")
    running = [hook]
    token = RUNNING.set(running)
    try:
        if hook.kind == "command":
            require_trusted_scripts(session, hook)
        async with asyncio.timeout(hook.timeout), with_env_file(session, hook) as given:
            # A copy, so that no hook can change arguments that have been judged.
            reply = await run(session, given, _scrubbed(json.loads(to_json(payload)), session))
        if hook.kind in MODEL_KINDS and (fenced := re.fullmatch(_FENCED, reply.text.strip())):
            return replace(reply, text=fenced[1])
        return HookReply(reply.text, reply.code, reply.error)
    except TimeoutError:
        raise HookFailed(hook, f"it was stopped after {hook.timeout:g} s.") from None
    except HarmlessError as error:
        raise HookFailed(hook, str(error)) from error
    except (Exception, SystemExit) as error:
        raise HookFailed(hook, f"{type(error).__name__}: {error}") from error
    finally:
        running.clear()
        RUNNING.reset(token)


def _scrubbed(payload: Payload, session: Session) -> Payload:
    """A tool's output has not been masked yet when hooks see it."""

    outputs = ("result", "tool_response", "error")
    return {
        key: each_text(value, session.harness.scrub) if key in outputs else value
        for key, value in payload.items()
    }
