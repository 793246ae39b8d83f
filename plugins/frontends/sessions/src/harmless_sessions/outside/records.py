"""Reading files of one JSON record a line, which may be huge, damaged or still growing."""

import json
import os
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import BinaryIO, TypeVar

import msgspec

from harmless_hookspecs import Harness, Message, Reply, Summarised, UserMessage

T = TypeVar("T")

Item = Message | Summarised

UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_HEAD = 1 << 26
_TAIL = 1 << 17

real_path = lru_cache(os.path.realpath)


def decoded(line: bytes, kind: type[T]) -> T | None:
    try:
        try:
            return msgspec.json.decode(line, type=kind)
        except msgspec.DecodeError:  # Half a surrogate pair, as when an emoji was cut.
            return msgspec.convert(json.loads(line), kind)
    except (ValueError, RecursionError):
        return None


def all_records(harness: Harness, path: str, kind: type[T], end: int | None = None) -> Iterator[T]:
    """Up to the byte `end`. The user is told of lines that cannot be read."""
    damaged, at = [], 0
    with open(path, "rb") as file:
        for number, line in enumerate(file, 1):
            if end is not None and (at := at + len(line)) > end:
                break
            if (record := decoded(line, kind)) is not None:
                yield record
            elif line.strip():
                damaged.append(str(number))
    if damaged:
        more = " and more" * (len(damaged) > 10)
        harness.warn(f"Skipped damaged records in {path}: line {', '.join(damaged[:10])}{more}.")


def first_records(file: BinaryIO, mark: bytes, kind: type[T]) -> Iterator[T]:
    """Those near the start that hold `mark`."""
    room = _HEAD
    while line := file.readline(room):
        room -= len(line)
        if mark in line and (record := decoded(line, kind)) is not None:
            yield record


def tail_of(file: BinaryIO, size: int) -> bytes:
    file.seek(max(size - _TAIL, 0))
    return file.read(_TAIL)


def last_records(tail: bytes, mark: bytes, kind: type[T]) -> Iterator[T]:
    """Those that hold `mark`, the last first."""
    end = len(tail)
    while (at := tail.rfind(mark, 0, end)) >= 0:
        end, stop = tail.rfind(b"\n", 0, at) + 1, tail.find(b"\n", at)
        if (record := decoded(tail[end : stop if stop > 0 else None], kind)) is not None:
            yield record


def changed_at(status: os.stat_result) -> str:
    return f"{datetime.fromtimestamp(status.st_mtime, UTC):%Y-%m-%dT%H:%M:%S.%fZ}"


def first_prompt(items: Iterable[Item]) -> UserMessage | None:
    return next((item for item in items if isinstance(item, UserMessage)), None)


def first_reply(items: Iterable[Item]) -> str:
    return next((item.text for item in items if isinstance(item, Reply) and item.text), "")


def joined(items: Iterable[Item]) -> list[Item]:
    """Both programs store a reply block by block, and results as they come."""
    whole: list[Item] = []
    for item in items:
        if isinstance(item, Reply) and whole and isinstance(last := whole[-1], Reply):
            text = "\n\n".join(filter(None, (last.text, item.text)))
            reasoning = "\n\n".join(filter(None, (last.reasoning, item.reasoning)))
            whole[-1] = Reply(text, (*last.calls, *item.calls), reasoning)
        else:
            whole.append(item)
    return whole
