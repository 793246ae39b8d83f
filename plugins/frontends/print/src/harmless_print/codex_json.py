"""A session as the events of `codex exec --json`."""

import os
from collections.abc import Iterator
from itertools import count
from typing import Any

from harmless_hookspecs import (
    Effect,
    Event,
    MessageAdded,
    Notice,
    Reply,
    Run,
    ToolCall,
    ToolEnded,
    ToolResult,
    ToolStarted,
    TurnResult,
    TurnStarted,
    Write,
)

Json = dict[str, Any]

_DELETED = {"kind": "delete"}


class Items:
    def __init__(self) -> None:
        self._numbers = count()
        self._running: dict[str, Json] = {}

    def lines(self, event: Event) -> Iterator[Json]:
        match event:
            case TurnStarted():
                yield {"type": "turn.started"}
            case MessageAdded(Reply() as reply):
                for kind, text in (("reasoning", reply.reasoning), ("agent_message", reply.text)):
                    if text:
                        yield self._completed({"type": kind, "text": text})
            case Notice(text, level) if level != "info":
                yield self._completed({"type": "error", "message": text})
            case ToolStarted(call, effects):
                item = self._running[call.id] = self._numbered(_item(call, effects))
                yield {"type": "item.started", "item": item | {"status": "in_progress"}}
            case ToolEnded(call, result) if call.id in self._running:
                yield {"type": "item.completed", "item": _end(self._running.pop(call.id), result)}
            case ToolEnded(call, result):
                yield self._completed({"type": "error", "message": result.text})

    def _numbered(self, item: Json) -> Json:
        return {"id": f"item_{next(self._numbers)}", **item}

    def _completed(self, item: Json) -> Json:
        return {"type": "item.completed", "item": self._numbered(item)}


def ending(result: TurnResult) -> list[Json]:
    if result.outcome != "done":
        error = {"message": result.error or result.text}
        return [{"type": "error", **error}, {"type": "turn.failed", "error": error}]
    usage = result.usage
    counts = {
        "input_tokens": usage.input,
        "cached_input_tokens": usage.cache_read,
        "cache_write_input_tokens": usage.cache_write,
        "output_tokens": usage.output,
        "reasoning_output_tokens": usage.reasoning,
    }
    return [{"type": "turn.completed", "usage": counts}]


def _item(call: ToolCall, effects: tuple[Effect, ...]) -> Json:
    if commands := [effect.command for effect in effects if isinstance(effect, Run)]:
        waiting = {"aggregated_output": "", "exit_code": None}
        return {"type": "command_execution", "command": commands[0], **waiting}
    if paths := [effect.path for effect in effects if isinstance(effect, Write)]:
        changes = [{"path": p, "kind": "update" if os.path.lexists(p) else "add"} for p in paths]
        return {"type": "file_change", "changes": changes}
    # Codex has no item for a tool such as a search, so ours stand as those of a server.
    server, _, tool = call.name.removeprefix("mcp__").rpartition("__")
    names = {"server": server or "harmless", "tool": tool}
    return {"type": "mcp_tool_call", **names, "arguments": call.arguments}


def _end(item: Json, result: ToolResult) -> Json:
    more: Json
    match item["type"]:
        case "command_execution":
            code = result.details.get("exit_code", None if result.is_error else 0)
            output = result.text.removesuffix(f"Exit code: {code}")
            more = {"aggregated_output": output, "exit_code": code}
        case "file_change":
            changes = [
                each if result.is_error or os.path.lexists(each["path"]) else each | _DELETED
                for each in item["changes"]
            ]
            more = {"changes": changes}
        case _:
            more = {"result": {"content": [{"type": "text", "text": result.text}]}}
    return item | more | {"status": "failed" if result.is_error else "completed"}
