"""Edits that would bring to light a secret which is known only by its shape or its place."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from harmless_hookspecs import Session, ToolCall, ToolError, to_json

from .files import as_text, read_text
from .teaching import find_unknown, teach
from .values import Secret

_TELLING = 8
"""So many characters of a value in a row are a leak."""


class DiscreetFiles:
    """A session's files for one call. The secrets in the `known` ones are masked by value."""

    def __init__(self, session: Session, call: ToolCall, known: Collection[str]) -> None:
        self._known = known
        self._harness, self._files, self._call = session.harness, session.files, call

    async def write(self, path: Path, data: bytes) -> None:
        old = "" if str(path) in self._known else read_text(str(path))
        if spans := find_unknown(old):
            self._keep_hidden(
                {old[start:end]: name for start, end, name in spans}, old, as_text(data)
            )
        await self._files.write(path, data)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._files, name)

    def _keep_hidden(self, values: dict[str, str], old: str, new: str) -> None:
        scrub = self._harness.scrub
        public, shown = scrub(old) + to_json(self._call.arguments), scrub(new)
        for value, name in values.items():
            if value in shown and value not in public:  # Only the text around it has changed.
                teach(self._harness, Secret(name, value, 0))
                shown = scrub(new)
            parts = re.findall(rf"(?=(\S{{{_TELLING}}}))", value)
            if any(part in shown and part not in public for part in parts):
                raise ToolError(
                    "the edit would change a masked secret, or bring it to light. Keep or remove "
                    "the whole of it, and quote enough text to match only outside it."
                )
