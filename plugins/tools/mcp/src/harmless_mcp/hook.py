"""The `mcp` kind of hook, which calls a server's tool."""

import re
from typing import Any

from harmless_assets import Hook, HookReply
from harmless_hookspecs import HarmlessError, Session, to_json

from .content import call
from .sessions import pool_of


async def run_hook(session: Session, hook: Hook, payload: dict[str, Any]) -> HookReply:
    fields = hook.fields
    arguments = _filled(fields["input"], payload) if "input" in fields else payload
    result = await call(pool_of(session).find(fields["server"]), fields["tool"], arguments)
    if result.is_error:
        raise HarmlessError(result.text.removeprefix("Error: "))
    return HookReply(result.text)


def _filled(template: Any, payload: dict[str, Any]) -> Any:
    """Replace each `${tool_input.file_path}` with that part of the payload."""

    def part(found: re.Match[str]) -> str:
        value: Any = payload
        for key in found[1].split("."):
            value = value.get(key, "") if isinstance(value, dict) else ""
        return value if isinstance(value, str) else to_json(value)

    if isinstance(template, dict):
        return {key: _filled(value, payload) for key, value in template.items()}
    if isinstance(template, list):
        return [_filled(value, payload) for value in template]
    return re.sub(r"\$\{([\w.]+)\}", part, template) if isinstance(template, str) else template
