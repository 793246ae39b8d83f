"""A session as a trajectory in ATIF, the Agent Trajectory Interchange Format."""

import base64
import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from harmless_core import __version__, write_private
from harmless_hookspecs import (
    HarmlessError,
    Image,
    Message,
    Note,
    Reply,
    Spend,
    ToolCall,
    ToolResult,
    Usage,
    UserMessage,
    each_text,
    to_json,
)

__all__ = ["as_atif", "first_session"]

Json = dict[str, Any]

_LOG = "messages.jsonl"
_PICTURES = {"image/png": "png", "image/jpeg": "jpg", "image/gif": "gif", "image/webp": "webp"}
_MESSAGES = "user", "note", "assistant", "tool"
_NO_RESULT = "No result was recorded. The call may have done part of its work."
_NOTES = (
    "The totals also count subagents, side requests such as summaries, broken streams, and turns "
    "that a rewind dropped."
)


def as_atif(folder: Path, scrub: Callable[[str], str] = str, file: Path | None = None) -> str:
    """The session in `folder`, with its children. Images are saved beside `file`, if there is one.

    It reads only logs, and loads no settings and no plugins.
    """
    children: dict[str | None, list[Path]] = {}
    for header, other in _headers(folder.parent, "*"):
        children.setdefault(header.get("parent"), []).append(other)

    def family(member: Path) -> Json | None:
        embedded = [made for child in children.pop(member.name, ()) if (made := family(child))]
        steps = _Steps(file, {child["trajectory_id"] for child in embedded})
        return _trajectory(member, steps, embedded)

    if not (trajectory := family(folder)):
        raise HarmlessError("This session has no messages yet, and a trajectory needs one.")
    # Readers refuse half a surrogate pair.
    masked = each_text(trajectory, lambda t: scrub(t).encode(errors="replace").decode(), keys=True)
    return to_json(masked, indent=2)


def first_session(data_dir: Path) -> Path | None:
    """The folder of the oldest that has no parent, in any project."""
    headers = _headers(data_dir, "sessions/*/*")
    return next((folder for header, folder in headers if not header.get("parent")), None)


def _headers(root: Path, folders: str) -> list[tuple[Json, Path]]:
    found = []
    for log in sorted(root.glob(f"{folders}/{_LOG}")):
        with suppress(OSError):
            found.append((next(_records(log.parent), {}), log.parent))
    return sorted(found, key=lambda pair: str(pair[0].get("created_at")))


def _records(folder: Path) -> Iterator[Json]:
    """The intact ones."""
    with (folder / _LOG).open("rb") as file:
        for line in file:
            with suppress(ValueError, RecursionError):
                if isinstance(record := json.loads(line), dict) and "type" in record:
                    yield record


def _trajectory(folder: Path, steps: "_Steps", embedded: list[Json]) -> Json | None:
    branch: list[Json] = []
    spent, has_paid = Usage(cost=0), False
    for record in _records(folder):
        if record["type"] == "rewind":
            turns = (n for n, r in enumerate(branch) if r.get("id") == record.get("before"))
            del branch[next(turns, len(branch)) :]
        elif record["type"] == "spend":
            with suppress(msgspec.ValidationError):
                spent, has_paid = spent + msgspec.convert(record, Spend).usage, True
        else:
            # A fork begins with replies that its original paid for.
            branch.append(record | {"copied": not has_paid})
    for record in branch:
        with suppress(ValueError, LookupError, TypeError):
            steps.take(record)
    if not steps.made:
        return None
    agent = {"name": "harmless", "version": __version__, "model_name": steps.model}
    totals = {f"total_{name}": value for name, value in _counts(spent).items()}
    return _present(
        schema_version="ATIF-v1.7",
        session_id=folder.name,
        trajectory_id=folder.name,
        agent=_present(**agent, tool_definitions=list(steps.tools.values())),
        steps=steps.made,
        notes=_NOTES,
        final_metrics=totals | {"total_steps": len(steps.made), "extra": _more_counts(spent)},
        subagent_trajectories=embedded,
    )


class _Steps:
    def __init__(self, file: Path | None, children: set[str]) -> None:
        self.made: list[Json] = []
        self.tools: dict[str, Json] = {}
        self.model: str | None = None
        self._file, self._children = file, children
        self._results: dict[str, Json] = {}

    def take(self, record: Json) -> None:
        if record["type"] == "prefix":
            for tool in record["tools"]:
                sent = {key: tool[key] for key in ("name", "description", "parameters")}
                self.tools[tool["name"]] = {"type": "function", "function": sent}
            if prompt := "\n\n".join(section["text"] for section in record["sections"]):
                self._add(record, "system", prompt)
        elif record["type"] == "compaction":
            boundary = {"type": "compaction", "boundary": "replace"}
            extra = {"context_management": boundary, "messages_kept": record["keep"]}
            summary = {"results": [{"content": record["summary"]}]}
            self._add(record, "system", "Compacted.", observation=summary, extra=extra)
        elif record["type"] in _MESSAGES:
            self._take_message(record, msgspec.convert(record, Message))

    def _take_message(self, record: Json, message: Message) -> None:
        match message:
            case Note(text):
                self._add(record, "system", text)
            case UserMessage(text, images, source):
                extra = None if source == "user" else {"from": source}
                self._add(record, "user", self._content(text, images), extra=extra)
            case Reply():
                self._take_reply(record, message)
            case ToolResult() if (result := self._results.pop(message.call_id, None)) is not None:
                result["content"] = self._content(message.text, message.images)
                code = message.details.get("exit_code")
                result["extra"] = _present(is_error=message.is_error, exit_code=code)
                if (child := str(message.details.get("session_id"))) in self._children:
                    result["subagent_trajectory_ref"] = [{"trajectory_id": child}]

    def _take_reply(self, record: Json, reply: Reply) -> None:
        self.model = self.model or reply.model
        self._results = {
            call.id: {"source_call_id": call.id, "content": _NO_RESULT} for call in reply.calls
        }
        usage = None if record["copied"] else reply.usage
        self._add(
            record,
            "agent",
            reply.text,
            model_name=reply.model or None,
            reasoning_content=reply.reasoning or None,
            tool_calls=list(map(_call, reply.calls)),
            observation={"results": list(self._results.values())} if reply.calls else None,
            metrics=usage and _counts(usage) | {"extra": _more_counts(usage)},
            extra=None if reply.stop == "end" else {"stop": reply.stop},
        )
        for step in reversed(self.made) if record["copied"] else ():
            if "is_copied_context" in step:
                break
            step["is_copied_context"] = True

    def _add(self, record: Json, source: str, message: str | list[Json], **more: Any) -> None:
        number, time = len(self.made) + 1, record.get("at")
        self.made.append(
            _present(step_id=number, timestamp=time, source=source, message=message, **more)
        )

    def _content(self, text: str, images: tuple[Image, ...]) -> str | list[Json]:
        return [{"type": "text", "text": text}, *map(self._image, images)] if images else text

    def _image(self, image: Image) -> Json:
        """The format has no place for an image's bytes."""
        if not (self._file and image.media_type in _PICTURES):
            return {"type": "text", "text": f"[An image is left out: {image.media_type}]"}
        data = base64.b64decode(image.data)
        name = f"{hashlib.sha256(data).hexdigest()[:16]}.{_PICTURES[image.media_type]}"
        path = f"{self._file.stem}.images/{name}"
        write_private(self._file.parent / path, data)
        return {"type": "image", "source": {"media_type": image.media_type, "path": path}}


def _call(call: ToolCall) -> Json:
    """As the model wrote it, which is how the tool definitions have it."""
    written = call.spelling or call
    ran = call.spelling and {"name": call.name, "arguments": call.arguments}
    return _present(
        tool_call_id=call.id,
        function_name=written.name,
        arguments=written.arguments,
        extra=_present(malformed=call.malformed, translated_to=ran) or None,
    )


def _counts(usage: Usage) -> Json:
    return _present(
        prompt_tokens=usage.input,
        completion_tokens=usage.output,
        cached_tokens=usage.cache_read,
        cost_usd=usage.cost,
    )


def _more_counts(usage: Usage) -> Json:
    return {
        "cache_creation_input_tokens": usage.cache_write,
        "reasoning_tokens": usage.reasoning,
        "estimated": usage.estimated,
    }


def _present(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None and value != []}
