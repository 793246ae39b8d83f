"""Sorting streamed text into thought, prose, and an ending that may be tool calls."""

import re
from collections.abc import Callable, Iterator

from harmless_hookspecs import ReasoningDelta, TextDelta
from harmless_wire import Delta

from .forms import MARKS

_THINK, _END_THINK = "<think>", "</think>"
_SIGNS = (*MARKS, _END_THINK)
_SIGN = re.compile("|".join(map(re.escape, _SIGNS)))
_LONGEST_SIGN = max(map(len, _SIGNS))
_JSON_OPENINGS = ('{"', '[{"', '```json{"', '```{"', '```json[{"', '```[{"')
_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})")
_HEAD = 200


class StreamFilter:
    """Text is passed on as soon as it cannot be part of a tag or a call."""

    def __init__(self) -> None:
        self.thought = self.prose = ""
        self.held = ""
        self._step: Callable[[], Iterator[Delta]] | None = self._opening
        self._line = self._fence = ""
        self._has_thought = self._held_whole = False

    def feed(self, text: str) -> Iterator[Delta]:
        self.held += text
        while step := self._step:
            yield from step()
            if self._step == step:
                return

    def finish(self, is_calls: Callable[[str], bool]) -> Iterator[Delta]:
        """After this, `held` is empty or is what began like a call."""
        if self._held_whole and not is_calls(self.held):
            self._step = self._in_prose
            yield from self.feed("")
        if self._step == self._in_thought:
            yield from self._think(len(self.held))
        elif self._step:
            yield from self._show(len(self.held))

    def _opening(self) -> Iterator[Delta]:
        if self._has_thought:
            self.held = self.held.lstrip()
        start = self.held.lstrip()
        head = "".join(start[:_HEAD].split())
        if start.startswith(_THINK) and not self._has_thought:
            self.held, self._step = start.removeprefix(_THINK), self._in_thought
        elif head.startswith(_JSON_OPENINGS) or re.match(r"\[[\w-]+\(", head):
            self._step, self._held_whole = None, True
        else:
            undecided = any(whole.startswith(head) for whole in (_THINK, *_JSON_OPENINGS))
            if len(start) >= _HEAD or not (undecided or re.fullmatch(r"\[[\w-]*", head)):
                self._step = self._in_prose
        return iter(())

    def _in_thought(self) -> Iterator[Delta]:
        if (end := self.held.find(_END_THINK)) < 0:
            yield from self._think(_before_part_of_a_sign(self.held))
        else:
            yield from self._think(end)
            self._end_thought()

    def _in_prose(self) -> Iterator[Delta]:
        while sign := _SIGN.search(self.held):
            yield from self._show(sign.start())
            if sign[0] == _END_THINK and not (self._has_thought or self._line or self._fence):
                # The template opened the thought, so it has already been shown as text.
                self.thought, self.prose = self.prose, ""
                return self._end_thought()
            if sign[0] != _END_THINK and not self._is_quoting():
                self._step = None
                return None
            yield from self._show(len(sign[0]))
        yield from self._show(_before_part_of_a_sign(self.held))
        return None

    def _is_quoting(self) -> bool:
        """A call starts a line or follows a sentence, outside code and block quotes."""
        line = self._line
        if self._fence or line.startswith(("    ", "\t")) or line.lstrip().startswith(">"):
            return True
        if not line.strip():
            return False
        ended = line.rstrip().endswith((".", "!", "?", "\N{IDEOGRAPHIC FULL STOP}"))
        return not ended or line.count("`") % 2 == 1

    def _end_thought(self) -> None:
        self.held = self.held.removeprefix(_END_THINK)
        self._has_thought, self._held_whole, self._step = True, False, self._opening

    def _think(self, length: int) -> Iterator[Delta]:
        text, self.held = self.held[:length], self.held[length:]
        self.thought += text
        if text.strip() or (text and self.thought.strip()):
            yield ReasoningDelta(text)

    def _show(self, length: int) -> Iterator[Delta]:
        text, self.held = self.held[:length], self.held[length:]
        if not text:
            return
        self.prose += text
        *lines, self._line = (self._line + text).split("\n")
        for fence in filter(None, map(_FENCE.match, lines)):
            if not self._fence:
                self._fence = fence[1]
            elif fence[1].startswith(self._fence) and fence.string.strip() == fence[1]:
                self._fence = ""
        yield TextDelta(text)


def _before_part_of_a_sign(text: str) -> int:
    starts = range(max(len(text) - _LONGEST_SIGN, 0), len(text))
    partial = (i for i in starts if text[i] in "<[" and any(s.startswith(text[i:]) for s in _SIGNS))
    return next(partial, len(text))
