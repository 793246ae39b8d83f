"""The small file beside each log that serves listings."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from harmless_hookspecs import Reply, SessionSummary, StateKey, replace, to_json

from ..folders import chat_folder
from ..storage import timestamp, write_private
from .entries import Header
from .history import History
from .log import LOG_NAME, read_log
from .state import MODEL, TITLE, stored

_SUMMARY_NAME = "summary.json"
_TITLE_LENGTH = 60
_PREVIEW_LENGTH = 400
_LONGEST_SECRET = 4000


Scrub = Callable[[str], str]


def read_summary(folder: str, scrub: Scrub) -> SessionSummary:
    """It takes a `str`, because making a `Path` for each of thousands doubles a listing's time."""
    with (
        suppress(OSError, ValueError, RecursionError),
        open(f"{folder}/{_SUMMARY_NAME}", "rb", 0) as file,
    ):
        if (summary := msgspec.convert(json.loads(file.read()), SessionSummary)).updated_at:
            return replace(summary, id=os.path.basename(folder))
    return summarise(Path(folder), read_log(Path(folder))[0], scrub)


def write_summary(folder: Path, history: History, scrub: Scrub) -> None:
    # It can always be made again from the log.
    with suppress(OSError):
        write_private(folder / _SUMMARY_NAME, to_json(summarise(folder, history, scrub)).encode())


def summarise(folder: Path, history: History, scrub: Scrub) -> SessionSummary:
    """`updated_at` is empty while nothing has been said. Keys are masked before text is cut."""

    def value(key: StateKey[Any]) -> Any:
        return change.value if (change := stored(history, key)) else None

    header = history.header or Header(folder.name, "", "")
    first_prompt = next((turn.prompt for turn in history.turns if turn.prompt), "")
    last_prompt = next((turn.prompt for turn in reversed(history.turns) if turn.prompt), "")
    replies = (m.text for m in reversed(history.transcript) if isinstance(m, Reply) and m.text)
    changed = datetime.fromtimestamp((folder / LOG_NAME).stat().st_mtime, UTC)
    return SessionSummary(
        id=folder.name,
        cwd=header.cwd,
        title=scrub(value(TITLE) or "")
        or " ".join(scrub(first_prompt)[:1000].split())[:_TITLE_LENGTH],
        model=value(MODEL),
        parent=header.parent,
        created_at=header.created_at,
        updated_at=timestamp(changed) if history.has_spoken else "",
        turns=len(history.turns),
        usage=history.usage,
        has_project=header.cwd != str(chat_folder(folder.parents[2])),
        last_prompt=scrub(last_prompt)[:_PREVIEW_LENGTH],
        background=header.background,
        last_reply=scrub(next(replies, ""))[:_PREVIEW_LENGTH],
    )


def shortened(summary: SessionSummary, scrub: Scrub) -> SessionSummary:
    """Another program's, whose texts are whole. Masking sees enough past each cut."""

    def cut(text: str, length: int) -> str:
        return scrub(text[: length + _LONGEST_SECRET])[:length]

    return replace(
        summary,
        title=cut(" ".join(summary.title[:_LONGEST_SECRET].split()), _TITLE_LENGTH),
        last_prompt=cut(summary.last_prompt, _PREVIEW_LENGTH),
        last_reply=cut(summary.last_reply, _PREVIEW_LENGTH),
    )
