"""Bytes meant for a terminal, as the plain text that would be left on it."""

import codecs
import re
from collections.abc import Callable

_ESCAPE = re.compile(
    r"""\x1b(?:
        \[ [0-?]* [ -/]* [@-~]                      # colours and cursor moves
      | []PX^_] [^\x07\x1b\n]* (?:\x07|\x1b\\)      # titles, links and images
      | [ -/]+ [0-~] | [0-OQ-WYZ\\`-~]              # character sets and the rest
    )""",
    re.VERBOSE,
)
_TO_FIRST_COLUMN = re.compile(r"\x1b\[[01]?G")
# As `cat` prints UTF-16, in which no secret would be recognised.
_WIDE = r"(?:[^\0\n]\0){7,}"
_CONTROLS = bytes([*range(9), *range(11, 32), 127])

_LONGEST_LINE = 65_536
# Of a longer line this much waits for more, so that no secret or escape is cut in two.
_HELD_BACK = 8192


class Cleaner:
    """Takes any bytes, in any pieces. Gives valid UTF-8, a whole line at a time if it can."""

    def __init__(self, scrub: Callable[[str], str]) -> None:
        self._scrub = scrub
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._line = ""

    def feed(self, data: bytes) -> bytes:
        lines, newline, self._line = (self._line + self._decoder.decode(data)).rpartition("\n")
        ready = self._drawn(lines) + newline
        if len(self._line) > _LONGEST_LINE:
            line = self._drawn(self._line) + ("\r" if self._line.endswith("\r") else "")
            ready, self._line = ready + line[:-_HELD_BACK], line[-_HELD_BACK:]
        return _without_controls(ready)

    def unfinished(self) -> bytes:
        """The line in progress, such as a prompt or a progress bar."""
        return _without_controls(self._drawn(self._line))

    def finish(self) -> bytes:
        self._line += self._decoder.decode(b"", final=True)
        rest, self._line = self.unfinished(), ""
        return rest

    def _drawn(self, text: str) -> str:
        if "\0" in text:
            text = re.sub(_WIDE, lambda found: found[0].replace("\0", ""), text)
        if "\x1b" in text:
            text = _ESCAPE.sub("", _TO_FIRST_COLUMN.sub("\r", text))
        if "\r" in text:
            text = "\n".join(line.rstrip("\r\0").rpartition("\r")[2] for line in text.split("\n"))
        return text and self._scrub(text)


def _without_controls(text: str) -> bytes:
    # NUL parts the names that `find -print0` and `git -z` give, so it leaves a gap.
    return text.encode().replace(b"\0", b" ").translate(None, _CONTROLS)
