"""What was typed in a project before."""

import os
from contextlib import suppress
from functools import cached_property

import msgspec

from harmless_hookspecs import Harness, Value, to_json
from harmless_plumbing import private

_BYTES_READ = 2_000_000
_LONGEST = 100_000


class _Entry(Value, frozen=True):
    text: str
    version: int = 1


class History:
    def __init__(self, harness: Harness) -> None:
        self._harness = harness
        self._path = harness.data_dir / "history" / f"{harness.project_key}.jsonl"

    @cached_property
    def entries(self) -> list[str]:
        """Newest first, each once."""
        texts = []
        with suppress(OSError), self._path.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _BYTES_READ))
            for line in file:
                with suppress(ValueError, RecursionError):
                    texts.append(msgspec.json.decode(line, type=_Entry).text)
        return list(dict.fromkeys(reversed(texts)))

    def add(self, text: str) -> None:
        if text.startswith(" ") or len(text) > _LONGEST:
            return
        text = self._harness.scrub(text)
        self.entries[:] = [text, *(entry for entry in self.entries if entry != text)]
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with open(self._path, "ab", opener=private) as file:
                file.write(to_json(_Entry(text)).encode(errors="replace") + b"\n")
        except OSError as error:
            self._harness.warn(f"The input history cannot be saved in {self._path}: {error}")
