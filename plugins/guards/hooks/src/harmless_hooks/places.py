"""Where in its file a hook stands."""

import json
import re
from bisect import bisect
from typing import Any

from harmless_assets import SettingsFile

_TOKENS = r'"(?:[^"\\]|\\.)*"|[{}]'


class Places:
    """The data of a file. With plain JSON the lines are exact, and otherwise found by a search."""

    def __init__(self, file: SettingsFile, data: Any) -> None:
        self.data, self._file = data, file
        self._breaks = [found.start() for found in re.finditer("\n", file.text)]
        self._spans: dict[int, tuple[int, int]] = {}
        # The decoder finishes objects in the order of their closing braces.
        self._objects: list[dict[str, Any]] = []
        try:
            if json.loads(file.text) != data:
                return
            self.data = json.loads(file.text, object_hook=self._keep)
        except (ValueError, RecursionError):
            return
        opened, closed = [], iter(self._objects)
        for token in re.finditer(_TOKENS, file.text):
            if token[0] == "{":
                opened.append(token.start())
            elif token[0] == "}":
                self._spans[id(next(closed))] = opened.pop(), token.end()

    def of(self, item: object, word: str = "") -> str:
        """FILE:LINE of an object, or of a key or string in it."""
        text = self._file.text
        if span := self._spans.get(id(item)):
            at = text.find(json.dumps(word, ensure_ascii=False), *span) if word else -1
            at = max(at, span[0])
        else:
            own = item if isinstance(item, dict) else {}
            marks = (own.get(word), own.get("command"), word)
            found = (text.find(mark) for mark in marks if mark and isinstance(mark, str))
            at = next((at for at in found if at >= 0), 0)
        return f"{self._file.path}:{bisect(self._breaks, at) + 1}"

    def _keep(self, made: dict[str, Any]) -> dict[str, Any]:
        self._objects.append(made)
        return made
