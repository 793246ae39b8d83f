"""The conversation in Claude Code's format, for hooks that read `transcript_path`."""

import json
import os
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from harmless_hookspecs import (
    Image,
    Message,
    Reply,
    Session,
    ToolResult,
    Usage,
    UserMessage,
    each_text,
)

from .state import PROGRESS, root_of
from .views import whole_view

Json = dict[str, Any]


def transcript_of(session: Session) -> Path:
    """Up to date. Only what is new is written, except in a new process and after a rewind."""
    progress, messages = session.state(PROGRESS).get(), session.transcript
    path = session.folder / "hooks" / f"{session.id}.jsonl"
    path.parent.mkdir(0o700, exist_ok=True)
    if not (start := progress.transcribed if path.exists() else 0):
        progress.last_line = None
    progress.transcribed = 0  # So that a write which fails half way is done again whole.
    common = {
        "isSidechain": session.parent is not None,
        "sessionId": root_of(session).id,
        "cwd": str(session.cwd),
        "timestamp": datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
    }
    with open(path, "a" if start else "w", encoding="ascii", opener=_private) as file:
        for index, message in enumerate(messages[start:], start):
            for said in _as_theirs(session, message, f"msg_{session.id}_{index}"):
                parent, progress.last_line = progress.last_line, str(uuid.uuid4())
                line = {"parentUuid": parent, "type": said["role"], "message": said}
                line |= {"uuid": progress.last_line, **common}
                file.write(json.dumps(line, separators=(",", ":")) + "\n")
    progress.transcribed = len(messages)
    return path


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _as_theirs(session: Session, message: Message, reply_id: str) -> Iterator[Json]:
    """Each block of a reply has a line of its own."""
    if isinstance(message, UserMessage):
        yield {"role": "user", "content": _content(message.text, message.images)}
    elif isinstance(message, ToolResult):
        result = {"type": "tool_result", "tool_use_id": message.call_id}
        more = {"content": _content(message.text, message.images), "is_error": message.is_error}
        yield {"role": "user", "content": [result | more]}
    elif isinstance(message, Reply):
        usage = message.usage or Usage()
        for block in _blocks(session, message):
            yield {
                "id": reply_id,
                "type": "message",
                "role": "assistant",
                "model": message.model.partition("/")[2],
                "content": [each_text(block, session.harness.scrub)],
                "stop_reason": "tool_use" if message.calls else "end_turn",
                "usage": {
                    "input_tokens": max(usage.input - usage.cache_read - usage.cache_write, 0),
                    "cache_creation_input_tokens": usage.cache_write,
                    "cache_read_input_tokens": usage.cache_read,
                    "output_tokens": usage.output,
                },
            }


def _blocks(session: Session, reply: Reply) -> Iterator[Json]:
    if reply.reasoning:
        yield {"type": "thinking", "thinking": reply.reasoning, "signature": ""}
    if reply.text:
        yield {"type": "text", "text": reply.text}
    for call in reply.calls:
        view = whole_view(session, call)
        name, arguments = (view.names[0], view.input) if view else (call.name, call.arguments)
        yield {"type": "tool_use", "id": call.id, "name": name, "input": arguments}


def _content(text: str, images: tuple[Image, ...]) -> str | list[Json]:
    sources = ({"type": "base64", "media_type": i.media_type, "data": i.data} for i in images)
    blocks = [{"type": "image", "source": source} for source in sources]
    return [{"type": "text", "text": text}, *blocks] if blocks else text
