"""The `[print]` table."""

from typing import Literal

from harmless_hookspecs import Record


class PrintSettings(Record, frozen=True):
    format: Literal["text", "json", "stream-json", "codex-json"] = "text"
    input: Literal["text", "stream-json"] = "text"
    quiet: bool = False
    verbose: bool = False
    partial: bool = False
    replay: bool = False
    schema: str | None = None
    reply_file: str | None = None
