"""A provider that streams and calls tools, for a server that speaks Chat Completions.

[connections.mine]
provider = "plain-chat"
base_url = "http://127.0.0.1:8080/v1"
api_key_env = "MY_KEY"    # optional
"""

import json
from collections.abc import AsyncGenerator, Iterator
from typing import Any

import httpx

from harmless_hookspecs import (
    Client,
    ConfigError,
    Connection,
    Failure,
    Harness,
    Provider,
    ProviderError,
    Reply,
    Request,
    TextDelta,
    ToolCall,
    ToolResult,
    Usage,
    hookimpl,
)

Json = dict[str, Any]


class PlainChat(Client):
    def __init__(self, harness: Harness, name: str, connection: Connection) -> None:
        if not connection.base_url:
            raise ConfigError(f"Set connections.{name}.base_url.")
        self.harness, self.name = harness, name
        self.http = httpx.AsyncClient(
            base_url=connection.base_url,
            headers=connection.headers,
            timeout=connection.idle_timeout or 300,
        )

    async def stream(self, request: Request) -> AsyncGenerator[TextDelta | Reply]:
        text, finish, usage = "", None, None
        calls: dict[int, Json] = {}
        async for chunk in self.chunks(body_of(request)):
            if counts := chunk.get("usage"):
                usage = Usage(counts["prompt_tokens"], counts["completion_tokens"])
            for choice in chunk.get("choices", ()):
                finish = choice.get("finish_reason") or finish
                if piece := choice["delta"].get("content"):
                    text += piece
                    yield TextDelta(piece)
                for part in choice["delta"].get("tool_calls") or ():
                    call = calls.setdefault(part["index"], {"id": "", "name": "", "arguments": ""})
                    call["id"] = part.get("id") or call["id"]
                    for key in "name", "arguments":
                        call[key] += part["function"].get(key) or ""
        if finish is None:
            raise ProviderError(f"The stream from {self.name} ended early.", "transient")
        made = tuple(call_of(**call) for call in calls.values())
        yield Reply(text, made, stop="length" if finish == "length" else "end", usage=usage)

    async def chunks(self, body: Json) -> AsyncGenerator[Json]:
        credential = await self.harness.credential(self.name)
        headers = {"authorization": f"Bearer {credential.secret}"} if credential else {}
        try:
            async with self.http.stream(
                "POST", "chat/completions", json=body, headers=headers
            ) as response:
                if not response.is_success:
                    status, said = response.status_code, (await response.aread())[:500]
                    message = f"{self.name} answered {status}: {said.decode(errors='replace')}"
                    raise ProviderError(message, failure_of(status), status=status)
                async for line in response.aiter_lines():
                    if line.startswith("data:") and (data := line[5:].strip()) != "[DONE]":
                        yield json.loads(data)
        except httpx.TransportError as error:
            raise ProviderError(f"{self.name} is out of reach: {error!r}", "transient") from error

    async def aclose(self) -> None:
        await self.http.aclose()


def body_of(request: Request) -> Json:
    assert request.model
    tools = [
        {"name": spec.name, "description": spec.description, "parameters": spec.parameters}
        for spec in request.tools
    ]
    return {
        "model": request.model.name,
        "messages": list(messages_of(request)),
        "stream": True,
        "stream_options": {"include_usage": True},
        **({"tools": [{"type": "function", "function": one} for one in tools]} if tools else {}),
    }


def messages_of(request: Request) -> Iterator[Json]:
    if request.system:
        yield {"role": "system", "content": request.system}
    for message in request.messages:
        if getattr(message, "images", ()):
            raise ProviderError("plain-chat sends no images. Rewind, or use another provider.")
        if isinstance(message, ToolResult):
            yield {"role": "tool", "tool_call_id": message.call_id, "content": message.text}
        elif not isinstance(message, Reply):  # A UserMessage or a Note.
            yield {"role": "user", "content": message.text}
        elif message.calls:
            calls = [json_of(call) for call in message.calls]
            yield {"role": "assistant", "content": message.text or None, "tool_calls": calls}
        elif message.text:
            yield {"role": "assistant", "content": message.text}


def json_of(call: ToolCall) -> Json:
    function = {"name": call.name, "arguments": json.dumps(call.arguments)}
    return {"id": call.id, "type": "function", "function": function}


def call_of(id: str, name: str, arguments: str) -> ToolCall:
    try:
        parsed = json.loads(arguments or "{}")
    except ValueError:
        parsed = None
    return (
        ToolCall(id, name, parsed)
        if isinstance(parsed, dict)
        else ToolCall(id, name, malformed=arguments)
    )


def failure_of(status: int) -> Failure:
    if status in (401, 403):
        return "auth"
    return "transient" if status == 429 or status >= 500 else "invalid"


@hookimpl
def register_providers() -> list[Provider]:
    return [Provider("plain-chat", PlainChat)]
