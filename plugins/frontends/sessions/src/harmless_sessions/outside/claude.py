"""Claude Code's sessions. Each row names its parent, so a file holds a tree of branches."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from glob import escape, iglob
from typing import Any

from harmless_assets import claude_home
from harmless_hookspecs import (
    Harness,
    Image,
    Note,
    OutsideSession,
    Reply,
    SessionSummary,
    Summarised,
    ToolCall,
    ToolResult,
    UserMessage,
    Value,
)

from . import records
from .records import UUID, Item

_LONGEST_FOLDER = 200
_FOR_THE_MODEL = r"(?s)<(system-reminder|ide_\w+)>.*?</\1>"
_OF_ITS_OWN = ("<local-command-", "<command-name>", "Caveat: The messages below")
_NOT_TYPED = ("<bash-", "<task-notification>", "[Request interrupted")


class _Block(Value, frozen=True):
    type: str = ""
    text: str = ""
    thinking: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    content: "str | list[_Block] | dict[str, Any] | None" = None
    is_error: bool | None = None
    source: dict[str, Any] | str | None = None


class _Message(Value, frozen=True):
    id: str | None = None
    model: str | None = None
    content: str | list[_Block] = ""


class _Attachment(Value, frozen=True):
    type: str = ""
    filename: Any = None
    content: Any = None
    prompt: str | list[_Block] | None = None


class _Row(Value, frozen=True, rename="camel"):
    type: str = ""
    subtype: str | None = None
    uuid: str | None = None
    parent_uuid: str | None = None
    logical_parent_uuid: str | None = None
    is_sidechain: bool = False
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    cwd: str = ""
    timestamp: str = ""
    message: _Message | str | None = None
    attachment: _Attachment | None = None
    compact_metadata: dict[str, Any] | None = None
    custom_title: str = ""
    ai_title: str = ""
    last_prompt: str | None = None


def sessions(harness: Harness, project: str | None, start: str) -> Iterator[OutsideSession]:
    folder = "*" if project is None else _folder_name(project)
    for path in iglob(f"{escape(str(claude_home()))}/projects/{folder}/{escape(start)}*.jsonl"):
        name = os.path.basename(path).removesuffix(".jsonl")
        with suppress(OSError, ValueError):
            if not (re.fullmatch(UUID, name) and os.path.isfile(path)):
                continue
            summary = _summary(path, name, status := os.stat(path))
            # Folders whose names differ only in punctuation share one of its folders.
            if summary and project in (None, summary.cwd):
                yield OutsideSession(summary, status.st_size, partial(_read, harness, path))


def _folder_name(project: str) -> str:
    """It counts in UTF-16, and ends a long name with a hash."""
    name = re.sub(r"[^A-Za-z0-9]", lambda found: "-" * (1 + (ord(found[0]) > 0xFFFF)), project)
    return f"{name[:_LONGEST_FOLDER]}*" if len(name) > _LONGEST_FOLDER else name


def _summary(path: str, name: str, status: os.stat_result) -> SessionSummary | None:
    with open(path, "rb") as file:
        opening = None
        for row in records.first_records(file, b'"user"', _Row):
            if row.type == "user" and not row.is_sidechain:
                opening = opening or row
                if prompt := records.first_prompt(_items(row)):
                    break
        else:
            prompt = None
        tail = records.tail_of(file, status.st_size)
    if not (opening and opening.cwd and (prompt or opening.is_compact_summary)):
        return None

    def last(mark: bytes) -> _Row:
        return next(records.last_records(tail, mark, _Row), _Row())

    replies = records.last_records(tail, b'"assistant"', _Row)
    asked = prompt.text if prompt else ""
    return SessionSummary(
        name,
        records.real_path(opening.cwd),
        last(b'"custom-title"').custom_title or last(b'"ai-title"').ai_title or asked,
        created_at=opening.timestamp,
        updated_at=records.changed_at(status),
        last_prompt=last(b'"last-prompt"').last_prompt or asked,
        last_reply=records.first_reply(i for r in replies if not r.is_sidechain for i in _items(r)),
        program="Claude Code",
    )


def _read(harness: Harness, path: str) -> list[Item]:
    rows = [row for row in records.all_records(harness, path, _Row) if not row.is_sidechain]
    # Calls that run together branch off, so the blocks and results of a reply go by their ids.
    parts: dict[str, dict[str | None, _Row]] = {}
    results: dict[str, list[ToolResult]] = {}
    callers: dict[str, str] = {}
    for row in rows:
        if key := _reply_id(row):
            parts.setdefault(key, {})[row.uuid] = row
        for item in _items(row):
            if key and isinstance(item, Reply):
                callers |= {call.id: key for call in item.calls}
            elif isinstance(item, ToolResult) and item.call_id in callers:
                results.setdefault(callers.pop(item.call_id), []).append(item)
    items: list[Item] = []
    starts: dict[str | None, int] = {}
    kept = None
    for row in _branch(rows):
        key = _reply_id(row)
        starts[row.uuid] = starts.setdefault(key or row.uuid, len(items))
        if row.subtype == "compact_boundary":
            segment = (row.compact_metadata or {}).get("preservedSegment")
            kept = starts.get(str(segment.get("headUuid"))) if isinstance(segment, dict) else None
        elif row.is_compact_summary:
            since = items[len(items) if kept is None else kept :]
            keep = sum(not isinstance(item, Summarised) for item in since)
            items += [Summarised(item.text, keep) for item in _items(row) if isinstance(item, Note)]
        elif key:
            items += records.joined(i for r in parts.pop(key, {}).values() for i in _items(r))
            items += results.pop(key, ())
        else:
            items += [item for item in _items(row) if not isinstance(item, ToolResult)]
    return items


def _reply_id(row: _Row) -> str | None:
    if row.type != "assistant" or not isinstance(row.message, _Message):
        return None
    return row.message.id or row.uuid


def _branch(rows: list[_Row]) -> Iterable[_Row]:
    """From the root to the last row that was written, through each compaction."""
    places = {row.uuid: index for index, row in enumerate(rows) if row.uuid}
    at, seen = max(places.values(), default=None), dict[int, _Row]()
    while at is not None and at not in seen:
        seen[at] = row = rows[at]
        if row.parent_uuid and row.parent_uuid not in places:  # Its line is damaged.
            at = next((index for index in reversed(range(at)) if rows[index].uuid), None)
        else:
            at = places.get(row.parent_uuid or row.logical_parent_uuid or "")
    return reversed(seen.values())


def _items(row: _Row) -> Iterator[Item]:
    if row.attachment:
        yield from _attached(row.attachment)
    if not isinstance(message := row.message, _Message):
        return
    blocks = _blocks(message.content)
    if row.type == "assistant" and message.model != "<synthetic>":
        uses = (block for block in blocks if block.type == "tool_use")
        yield Reply(
            "\n\n".join(block.text for block in blocks if block.text),
            tuple(
                ToolCall(u.id, u.name, u.input if isinstance(u.input, dict) else {}) for u in uses
            ),
            "\n\n".join(block.thinking for block in blocks if block.thinking),
        )
    elif row.type == "user":
        for block in (block for block in blocks if block.type == "tool_result"):
            text, images = _content(_blocks(block.content))
            yield ToolResult(text, images, bool(block.is_error), call_id=block.tool_use_id)
        yield from _said(blocks, typed=not (row.is_meta or row.is_compact_summary))


def _attached(attachment: _Attachment) -> Iterator[Item]:
    """The rest are its own instructions and lists of tools."""
    if attachment.type == "queued_command":
        yield from _said(_blocks(attachment.prompt), typed=True)
    elif attachment.type == "file":
        with suppress(KeyError, TypeError):
            text = attachment.content["file"]["content"]
            yield Note(f"The user attached {attachment.filename}:\n{text}")


def _said(blocks: list[_Block], *, typed: bool) -> Iterator[Item]:
    text, images = _content([block for block in blocks if block.type != "tool_result"])
    text = re.sub(_FOR_THE_MODEL, "", text).strip()
    text = re.sub(r"(?s)\A<bash-input>(.*)</bash-input>", r"!\1", text)
    if text.startswith("<command-message>"):
        text = " ".join(re.findall(r"(?s)<command-(?:name|args)>(.*?)</command-", text)).strip()
    if not (text or images) or text.startswith(_OF_ITS_OWN):
        return
    if typed and not text.startswith(_NOT_TYPED):
        yield UserMessage(text, images)
    elif text:
        yield Note(text)


def _blocks(content: str | list[_Block] | dict[str, Any] | None) -> list[_Block]:
    if isinstance(content, str):
        return [_Block("text", content)]
    return content if isinstance(content, list) else []


def _content(blocks: list[_Block]) -> tuple[str, tuple[Image, ...]]:
    texts, images = [], []
    for block in blocks:
        source = block.source if isinstance(block.source, dict) else {}
        if block.type == "image" and "data" in source:
            images.append(Image(str(source.get("media_type")), str(source["data"])))
        else:
            texts.append(block.text if block.type == "text" else f"[{block.type}: left out]")
    return "\n".join(texts), tuple(images)
