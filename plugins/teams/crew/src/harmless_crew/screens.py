"""Reading a terminal's screen, and making text fit to type into it."""

import re

from harmless_hookspecs import Value, one_line, printable

_LONGEST_LINE = 900
"""In bytes. On macOS a terminal drops what passes 1,024 in one line."""

_QUESTION = re.compile(
    r"""
      \b(do|would)\ you\ (want|like|trust|wish)\b
    | \b(allow|approve|permit|proceed|continue|confirm|overwrite|trust|sure)\b.*\?
    | [\[(]\s*y(es)?\s*[/|,]\s*no?\b
    | ^[│\s]*[>\u276f\u203a▌→]\s*(\d+[.)]|yes\b|no\b|allow\b)
    | \b(enter|return)\ to\ (confirm|continue|select|approve)\b
    | \besc(ape)?\ to\ cancel\b
    | \bpass(word|phrase)\b.*:\s*$
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)


class Program(Value, frozen=True):
    """What runs in a seat's terminal, and how its screen is read."""

    command: tuple[str, ...]
    ready: str = r"^[│ ]*[>\u276f\u203a](\s|$)"
    prefix: str = "[crew] "
    """Keeps a line from being taken for a command."""
    lines: int = 20
    """How much of the foot of the screen a question can take."""

    def asks(self, screen: str) -> bool:
        return bool(_QUESTION.search(self._foot(screen)))

    def is_ready(self, screen: str) -> bool:
        return bool(re.search(self.ready, self._foot(screen), re.MULTILINE))

    def line(self, text: str, otherwise: str) -> str:
        """One line with no key in it. `otherwise` stands in for text that is too long, or whose
        echo could not be told from a question of the program's."""
        line = self.prefix + one_line(printable(text))
        fits = len(line.encode()) <= _LONGEST_LINE and not _QUESTION.search(line)
        return line if fits else self.prefix + otherwise

    def _foot(self, screen: str) -> str:
        shown = [line.rstrip() for line in screen.splitlines() if line.strip()]
        return "\n".join(shown[-self.lines :])


PROGRAMS = {
    "claude": Program(("claude",)),
    "codex": Program(("codex",)),
    "pi": Program(("pi",), ready=r"^─{20,}$"),
    "terminal": Program(("sh",), ready=r"[$#]$", prefix="# ", lines=1),
}
