"""Function, HTTP and prompt hooks."""

import inspect
import re

from harmless_assets import Hook, HookReply, Payload, hook_prompt
from harmless_hookspecs import HarmlessError, Request, Session, UserMessage, to_json

LARGEST_REPLY = 4_000_000


async def run_function(session: Session, hook: Hook, payload: Payload) -> HookReply:
    assert hook.function
    offered = {"session": session, **payload}
    parameters = inspect.signature(hook.function).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        offered = {name: offered[name] for name in parameters if name in offered}
    answer = hook.function(**offered)
    answer = await answer if inspect.isawaitable(answer) else answer
    if isinstance(answer, str):
        return HookReply(to_json({"replace": answer}) if hook.event == "post" else answer)
    if answer is not None and not isinstance(answer, dict):
        raise HarmlessError(f"it must return text, a dict or None, not {answer!r:.100}")
    return HookReply(to_json(answer) if answer else "")


async def run_http(session: Session, hook: Hook, payload: Payload) -> HookReply:
    import httpx  # noqa: PLC0415

    from harmless_network import Routes  # noqa: PLC0415

    allowed = hook.fields.get("allowedEnvVars", ())
    environment = session.harness.child_environment()

    def variable(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        return environment.get(name, "") if name in allowed else ""

    headers = httpx.Headers({"content-type": "application/json"})
    for name, value in hook.fields.get("headers", {}).items():
        headers[name] = re.sub(r"\$\{(\w+)\}|\$(\w+)", variable, value).strip()
    body = bytearray()
    async with (
        httpx.AsyncClient(transport=Routes(), timeout=None) as client,
        client.stream("POST", hook.fields["url"], content=to_json(payload), headers=headers) as got,
    ):
        if not got.is_success:
            raise HarmlessError(f"the server answered with status {got.status_code}")
        async for chunk in got.aiter_bytes():
            body += chunk
            if len(body) > LARGEST_REPLY:
                raise HarmlessError(f"the server sent more than {LARGEST_REPLY:,} bytes")
    return HookReply(body.decode("utf-8-sig", "replace"))


async def run_prompt(session: Session, hook: Hook, payload: Payload) -> HookReply:
    # Claude Code's names for models, such as "haiku", name no connection here.
    named = hook.fields.get("model") or ""
    ours = named.partition("/")[0] in await session.harness.connections()
    model = await session.harness.find_model(named) if ours else None
    request = Request([UserMessage(hook_prompt(hook, payload))], model=model)
    reply = await session.complete(request, role="hook")
    if reply.stop != "end":
        raise HarmlessError(f"the model's reply ended early ({reply.stop})")
    return HookReply(reply.text)
