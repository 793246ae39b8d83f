"""A session in the shapes that Claude Code's scripts read."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from harmless_assets import CLAUDE_ARGUMENTS, CLAUDE_MODES, CLAUDE_TOOLS
from harmless_hookspecs import (
    Event,
    HarmlessError,
    HistoryChanged,
    MessageAdded,
    ReasoningDelta,
    Reply,
    RequestStarted,
    Session,
    Spend,
    TextDelta,
    ToolCall,
    ToolEnded,
    ToolResult,
    ToolStarted,
    Usage,
    UserMessage,
    shown_mode,
    to_json,
)

from .settings import PrintSettings

Json = dict[str, Any]

_NAMES = {ours: theirs for theirs, ours in reversed(CLAUDE_TOOLS.items())}
_STOPS = {"end": "end_turn", "length": "max_tokens", "pause": "pause_turn", "refusal": "refusal"}


async def opening(session: Session, *, with_servers: bool) -> Json:
    """Listing the MCP servers means waiting for them to start."""
    harness, mode, model, servers = session.harness, shown_mode(session), None, []
    with suppress(HarmlessError):  # The turn reports it.
        model = (await session.model()).name
    if with_servers and any(name.startswith("mcp_") for name in await session.tools()):
        with suppress(HarmlessError):
            arguments = {"harness": harness, "session": session, "start": True}
            answers = await harness.hooks.collect("list_connectors", **arguments)
            servers = [row for rows in answers for row in rows if row["kind"] == "mcp"]
        session.refresh()
    return {
        "type": "system",
        "subtype": "init",
        "session_id": session.id,
        "cwd": session.cwd,
        "model": model,
        "tools": [_NAMES.get(name, name) for name in await session.tools()],
        "mcp_servers": [{"name": row["name"], "status": row["status"]} for row in servers],
        "permissionMode": mode and CLAUDE_MODES.get(mode.name, mode.name),
        "slash_commands": sorted(await harness.commands()),
    }


def tool_use(call: ToolCall) -> Json:
    if (written := call.spelling) and written.name in CLAUDE_TOOLS:
        name, arguments = written.name, written.arguments
    else:
        names = CLAUDE_ARGUMENTS.get(call.name, {})
        name = _NAMES.get(call.name, call.name)
        arguments = {names.get(key, key): value for key, value in call.arguments.items()}
    return {"type": "tool_use", "id": call.id, "name": name, "input": arguments}


def denial(call: ToolCall) -> Json:
    use = tool_use(call)
    return {"tool_name": use["name"], "tool_use_id": call.id, "tool_input": use["input"]}


def tokens(usage: Usage) -> Json:
    """Here the cached tokens are no part of the input."""
    return {
        "input_tokens": usage.input - usage.cache_read - usage.cache_write,
        "output_tokens": usage.output,
        "cache_read_input_tokens": usage.cache_read,
        "cache_creation_input_tokens": usage.cache_write,
    }


def by_model(spending: Sequence[Spend]) -> Json:
    totals: dict[str, Usage] = {}
    for spend in spending:
        name = spend.model.partition("/")[2]
        totals[name] = totals.get(name, Usage(cost=0)) + spend.usage
    return {
        name: {
            "inputTokens": tokens(usage)["input_tokens"],
            "outputTokens": usage.output,
            "cacheReadInputTokens": usage.cache_read,
            "cacheCreationInputTokens": usage.cache_write,
            "costUSD": usage.cost,
        }
        for name, usage in totals.items()
    }


def stop_reason(reply: Reply) -> str | None:
    return "tool_use" if reply.calls else _STOPS.get(reply.stop)


class Messages:
    """Turns events into `assistant`, `user`, `system` and `stream_event` lines."""

    def __init__(self, session: Session, settings: PrintSettings) -> None:
        self._session, self._settings = session, settings
        self._running: dict[str, ToolCall] = {}
        self._starters: dict[str, str] = {}
        """The id of the call that started each child."""
        self._id, self._blocks = _new_id(), list[str]()

    def lines(self, speaker: Session, event: Event) -> Iterator[Json]:
        parent = None
        if speaker is not self._session:
            parent = self._starters.get(speaker.id) or self._starter(speaker, event)
        elif isinstance(event, ToolStarted):
            self._running[event.call.id] = event.call
        elif isinstance(event, ToolEnded):
            self._running.pop(event.call.id, None)
        common = {"parent_tool_use_id": parent, "session_id": self._session.id}
        if self._settings.partial and not parent:
            for piece in self._pieces(event):
                yield {"type": "stream_event", "event": piece, **common, "uuid": str(uuid.uuid4())}
        for line in self._whole(event, is_child=bool(parent)):
            yield line | common | {"uuid": str(uuid.uuid4())}

    def _starter(self, child: Session, event: Event) -> str:
        """Calls may overlap, so a child is known by the prompt that one of them holds."""
        calls = [*self._running.values()]
        match event:
            case MessageAdded(UserMessage(text)) if calls:
                own = (c for c in calls if str(c.arguments.get("prompt")).strip() == text.strip())
                self._starters[child.id] = next(own, calls[-1]).id
        return self._starters.get(child.id, child.id)

    def _whole(self, event: Event, *, is_child: bool) -> Iterator[Json]:
        match event:
            case MessageAdded(Reply() as reply):
                header = _header(_new_id() if is_child else self._id, reply.model, reply.usage)
                # A line for each block. A child's words would pass for the answer.
                for block in [] if is_child else _words(reply):
                    yield {"type": "assistant", "message": header | {"content": [block]}}
                for call in reply.calls:
                    yield {"type": "assistant", "message": header | {"content": [tool_use(call)]}}
                self._id = self._id if is_child else _new_id()
            case MessageAdded(ToolResult() as result):
                block = {"type": "tool_result", "tool_use_id": result.call_id}
                content = block | {"content": result.text, "is_error": result.is_error}
                yield {"type": "user", "message": {"role": "user", "content": [content]}}
            case MessageAdded(UserMessage(text, source="user")):
                if self._settings.replay and not is_child:
                    message = {"role": "user", "content": text}
                    yield {"type": "user", "message": message, "isReplay": True}
            case HistoryChanged("compaction") if not is_child:
                yield {"type": "system", "subtype": "compact_boundary"}

    def _pieces(self, event: Event) -> Iterator[Json]:
        """As Anthropic's API streams a message."""
        match event:
            case RequestStarted(model):
                self._blocks = []
                yield {"type": "message_start", "message": _header(self._id, model, None)}
            case TextDelta(text) | ReasoningDelta(text):
                kind = "text" if isinstance(event, TextDelta) else "thinking"
                if self._blocks[-1:] != [kind]:
                    yield from self._start({"type": kind, kind: ""})
                yield self._delta({"type": f"{kind}_delta", kind: text})
            case MessageAdded(Reply() as reply):
                for use in map(tool_use, reply.calls):
                    yield from self._start(use | {"input": {}})
                    arguments = to_json(use["input"])
                    yield self._delta({"type": "input_json_delta", "partial_json": arguments})
                yield from self._stop()
                ending = {"stop_reason": stop_reason(reply), "stop_sequence": None}
                usage = tokens(reply.usage or Usage())
                yield {"type": "message_delta", "delta": ending, "usage": usage}
                yield {"type": "message_stop"}

    def _start(self, block: Json) -> Iterator[Json]:
        yield from self._stop()
        yield {"type": "content_block_start", "index": len(self._blocks), "content_block": block}
        self._blocks.append(block["type"])

    def _delta(self, delta: Json) -> Json:
        return {"type": "content_block_delta", "index": len(self._blocks) - 1, "delta": delta}

    def _stop(self) -> Iterator[Json]:
        if self._blocks:
            yield {"type": "content_block_stop", "index": len(self._blocks) - 1}


def _new_id() -> str:
    return f"msg_{uuid.uuid4().hex}"


def _header(message_id: str, model: str, usage: Usage | None) -> Json:
    return {
        "id": message_id,
        "type": "message",
        "role": "assistant",
        "model": model.partition("/")[2],
        "content": [],
        "stop_reason": None,
        "usage": tokens(usage or Usage()),
    }


def _words(reply: Reply) -> list[Json]:
    texts = {"thinking": reply.reasoning, "text": reply.text}
    return [{"type": kind, kind: text} for kind, text in texts.items() if text]
