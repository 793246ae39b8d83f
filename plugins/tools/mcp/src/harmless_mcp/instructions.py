"""What a server tells the model. It is cached, so that a first request need not wait for it."""

import hashlib
from contextlib import suppress
from pathlib import Path

from harmless_core import write_private
from harmless_hookspecs import Harness, printable, to_json

from .definitions import Definition

_LONGEST = 2048


class Instructions:
    def __init__(self, harness: Harness, definition: Definition, cwd: Path) -> None:
        key = hashlib.sha256(ascii([to_json(definition.entry), cwd]).encode()).hexdigest()
        self._harness, self._path = harness, harness.data_dir / "cache" / "mcp" / f"{key}.txt"
        self.text: str | None = None
        """None if the server has never been waited for in this folder."""
        with suppress(OSError, ValueError):
            self.text = self._path.read_text("utf-8")

    def learn(self, said: str) -> None:
        text = printable(self._harness.scrub(said.strip()))
        if len(text) > _LONGEST:
            text = f"{text[:_LONGEST]}\n[cut at {_LONGEST:,} characters]"
        if text != self.text:
            self.text = text
            with suppress(OSError):
                write_private(self._path, text.encode(errors="replace"))
