"""Codex's sessions. A rewind or a fork starts a new file, which says where in the old it begins."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from glob import escape, iglob
from typing import Any

from harmless_assets import codex_home
from harmless_hookspecs import (
    HarmlessError,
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

_NAME = re.compile(rf"rollout-.*?-({UUID})(?:_{UUID})?\.jsonl")
_CWD = re.compile(rb'"cwd": ?("(?:[^"\\]|\\.)*")')
_ITS_OWN = (
    r"# AGENTS\.md instructions|<(?:environment_context|user_instructions)>|</?image\b[^>]*>$"
)
_NOT_TYPED = r"<(?:turn_aborted|skill|user_shell_command|subagent_notification|hook_prompt)\b"


class _Part(Value, frozen=True):
    type: str = ""
    text: str = ""
    image_url: str = ""


class _Base(Value, frozen=True):
    thread_id: str
    end_byte_offset: int


class _Payload(Value, frozen=True):
    type: str = ""
    role: str = ""
    content: list[_Part] | str | None = None
    summary: list[_Part] | str | None = None
    name: str | None = None
    call_id: str | None = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: list[_Part] | str | dict[str, Any] | None = None
    internal_chat_message_metadata_passthrough: dict[str, Any] | None = None
    message: Any = None
    replacement_history: "list[_Payload] | None" = None
    num_turns: int = 0
    cwd: str | None = None
    timestamp: str = ""
    source: Any = None
    history_base: _Base | None = None


class _Row(Value, frozen=True):
    type: str = ""
    payload: _Payload = _Payload()
    metadata: dict[str, Any] | None = None


class _Name(Value, frozen=True):
    id: str
    thread_name: str


def sessions(harness: Harness, project: str | None, start: str) -> Iterator[OutsideSession]:
    latest: dict[str, list[str]] = {}
    for path in _files("sessions/*/*/*", f"{escape(start)}*"):
        if (found := _NAME.fullmatch(os.path.basename(path))) and found[1].startswith(start):
            latest.setdefault(found[1], []).append(path)
    titles = _titles() if latest else {}
    for name, paths in latest.items():
        # The ids of its later files sort by time, which the local time in their names may not.
        paths.sort(key=lambda path: path.rpartition(name)[2])
        with suppress(OSError, ValueError):
            if os.path.isfile(paths[-1]) and _is_in(project, paths[-1]):
                status = os.stat(paths[-1])
                if summary := _summary(paths, name, titles.get(name, ""), status):
                    yield OutsideSession(
                        summary, status.st_size, partial(_read, harness, paths[-1])
                    )


def _files(folder: str, name: str) -> Iterator[str]:
    return iglob(f"{escape(str(codex_home()))}/{folder}/rollout-*{name}.jsonl")


def _titles() -> dict[str, str]:
    with suppress(OSError), open(codex_home() / "session_index.jsonl", "rb") as file:
        names = (records.decoded(line, _Name) for line in file)
        return {name.id: name.thread_name for name in names if name}
    return {}


def _is_in(project: str | None, path: str) -> bool:
    """All projects share the folder, and a first line is long, so this reads only its start."""
    with open(path, "rb", 0) as file:
        found = _CWD.search(file.read(4096)) or _CWD.search(file.read(1 << 18))
    return found is not None and project in (None, records.real_path(json.loads(found[1])))


def _summary(
    paths: list[str], name: str, title: str, status: os.stat_result
) -> SessionSummary | None:
    with open(paths[-1], "rb") as file:
        header = next(records.first_records(file, b'"session_meta"', _Row), _Row()).payload
        tail = records.tail_of(file, status.st_size)
    if not header.cwd or (isinstance(header.source, dict) and "custom" not in header.source):
        return None  # A subagent's.
    with open(paths[0], "rb") as file:
        rows = records.first_records(file, b'"input_text"', _Row)
        first = records.first_prompt(item for row in rows for item in _items(row))
    if not (first or header.history_base):
        return None

    def last(mark: bytes) -> Iterator[Item]:
        return (item for row in records.last_records(tail, mark, _Row) for item in _items(row))

    prompt = records.first_prompt(last(b'"input_text"')) or first
    return SessionSummary(
        name,
        records.real_path(header.cwd),
        title or (first.text if first else ""),
        created_at=header.timestamp,
        updated_at=records.changed_at(status),
        last_prompt=prompt.text if prompt else "",
        last_reply=records.first_reply(last(b'"output_text"')),
        program="Codex",
    )


def _read(harness: Harness, path: str) -> list[Item]:
    items: list[Item] = []
    for part, end in _lineage(path):
        for row in records.all_records(harness, part, _Row, end):
            items += _items(row)
            if row.payload.type == "thread_rolled_back" and (count := row.payload.num_turns) > 0:
                prompts = [at for at, item in enumerate(items) if isinstance(item, UserMessage)]
                del items[next(iter(prompts[-count:]), 0) :]
    return records.joined(items)


def _lineage(path: str) -> list[tuple[str, int | None]]:
    """Each file of the history, oldest first, with the byte at which its part ends."""
    parts: dict[str, int | None] = {path: None}
    while True:
        with open(path, "rb") as file:
            base = (records.decoded(file.readline(), _Row) or _Row()).payload.history_base
        if not base:
            return list(reversed(parts.items()))
        folders = "sessions/*/*/*", "archived_sessions"
        found = (each for folder in folders for each in _files(folder, escape(base.thread_id)))
        if not (path := next((each for each in found if each not in parts), "")):
            raise HarmlessError(
                f"The start of this session is in Codex's file for {base.thread_id}, which is "
                "gone or compressed. Open it in Codex, and try again."
            )
        parts[path] = base.end_byte_offset


def _items(row: _Row) -> Iterator[Item]:
    if row.type == "compacted" and isinstance(summary := row.payload.message, str) and summary:
        # With no message, the summary is encrypted, and the whole history has to stand for it.
        kept = (item for said in row.payload.replacement_history or () for item in _item(said))
        asked = [i.text for i in kept if isinstance(i, UserMessage) and i.text != summary.strip()]
        yield Summarised("\n\n".join([*(f"The user said: {text}" for text in asked), summary]))
    elif row.type == "response_item" and not (row.metadata or {}).get("compaction_output"):
        yield from _item(row.payload)


def _item(said: _Payload) -> Iterator[Item]:
    call_id = said.call_id or ""
    match said.type:
        case "message" if said.role == "user":
            yield from _from_the_user(said)
        case "message" if said.role == "assistant":
            yield Reply(_content(said.content)[0])
        case "reasoning":
            yield Reply(reasoning=_content(said.summary)[0])
        case "function_call" | "custom_tool_call" | "local_shell_call":
            yield Reply(calls=(ToolCall(call_id, said.name or "shell", _arguments(said)),))
        case "function_call_output" | "custom_tool_call_output":
            output = said.output
            text, images = _content(json.dumps(output) if isinstance(output, dict) else output)
            yield ToolResult(text, images, call_id=call_id)


def _from_the_user(said: _Payload) -> Iterator[Item]:
    kinds = (said.internal_chat_message_metadata_passthrough or {}).get("content_item_kinds")
    is_typed = not isinstance(kinds, list) or any(
        str(kind).startswith(("user.", "unknown")) for kind in kinds
    )
    parts = said.content if isinstance(said.content, list) else [_Part(text=said.content or "")]
    text, images = _content([part for part in parts if not re.match(_ITS_OWN, part.text)])
    if is_typed and (text or images) and not re.match(_NOT_TYPED, text):
        yield UserMessage(text, images)
    elif re.match(_NOT_TYPED, text):
        yield Note(text)


def _arguments(said: _Payload) -> dict[str, Any]:
    given = said.arguments or said.action or said.input or {}
    if said.type == "function_call" and isinstance(given, str):
        with suppress(ValueError, RecursionError):
            given = json.loads(given)
    return given if isinstance(given, dict) else {"input": given}


def _content(parts: list[_Part] | str | None) -> tuple[str, tuple[Image, ...]]:
    if not isinstance(parts, list):
        return parts or "", ()
    found = (re.fullmatch(r"(?s)data:([^;]+);base64,(.*)", part.image_url) for part in parts)
    images = tuple(Image(image[1], image[2]) for image in found if image)
    return "\n".join(part.text for part in parts if part.text).strip(), images
