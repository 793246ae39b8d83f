"""The records of a session's log, one to a line."""

import json
from typing import Any

import msgspec

from harmless_hookspecs import Message, Spend, ToolSpec, Value
from harmless_hookspecs.conversion import to_data

from ..storage import timestamp

FORMAT_VERSION = 1


class Header(Value, frozen=True, tag="session"):
    id: str
    cwd: str
    created_at: str
    parent: str | None = None
    version: int = FORMAT_VERSION
    background: bool = False


class TurnStart(Value, frozen=True, tag="turn"):
    id: str
    at: str = ""


class FixedSection(Value, frozen=True):
    name: str
    text: str
    snapshot: bool = False
    plugin: str = "harmless"


class Prefix(Value, frozen=True, tag="prefix"):
    """The system prompt and tool list of every request until the next compaction."""

    sections: tuple[FixedSection, ...]
    tools: tuple[ToolSpec, ...]


class Compaction(Value, frozen=True, tag="compaction"):
    summary: str
    keep: int


class Rewind(Value, frozen=True, tag="rewind"):
    before: str


class StateChange(Value, frozen=True, tag="state"):
    key: str
    value: Any
    scope: str = "branch"
    inherited: bool = False


Entry = Message | Header | TurnStart | Prefix | Compaction | Rewind | StateChange | Spend

_DECODER = msgspec.json.Decoder(Entry)


def encode(entry: Entry) -> bytes:
    """ASCII JSON holds any Python string, and no character that could pass for a line break."""
    record = to_data(entry)
    record["at"] = record.get("at") or timestamp()
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


def decode(line: bytes) -> Entry:
    """Raises `ValueError` for a damaged record."""
    try:
        try:
            entry: Entry = _DECODER.decode(line)
        except msgspec.DecodeError:
            # The quick decoder refuses half a surrogate pair, which a Python string may hold.
            entry = msgspec.convert(json.loads(line), Entry)
    except RecursionError as error:
        raise ValueError("nested too deeply") from error
    return entry
