"""What the inline application and the plain line mode have in common."""

import locale
import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import TYPE_CHECKING, TextIO

from harmless_hookspecs import printable

if TYPE_CHECKING:
    from .tab_manager import TabManager

_ASCII = str.maketrans(
    {"\u203a": ">", "·": "-", "…": "...", "≥": ">=", "│": "|", "↑": "Up", "↓": "Down", "↳": ">"}
)


class Prose(str):
    """The lines of one paragraph, which could be broken in other places."""

    columns: int
    """The width of the window that they were made for."""
    rows: Callable[[int], list[str]]


class Display(ABC):
    colour: bool
    draft: str
    """What the user has typed and not sent."""
    vi_keys = False

    def __init__(self, stdout: TextIO) -> None:
        self.stdout = stdout
        encodings = stdout.encoding, locale.getencoding()
        self.ascii_only = not all(name.lower().startswith("utf") for name in encodings)

    @abstractmethod
    async def run(self, manager: "TabManager") -> None:
        """Take keys until cancelled, and leave the terminal as it was found."""

    @abstractmethod
    def write(self, text: str) -> None:
        """Add finished lines to the scrollback."""

    @abstractmethod
    def changed(self) -> None:
        """Something that is shown may be out of date."""

    @abstractmethod
    def signal(self, sequence: str) -> None:
        """Send a control sequence that draws nothing."""

    def clear(self) -> None:  # noqa: B027
        """Move what is on the screen into the scrollback."""

    def handed_over(self) -> AbstractAsyncContextManager[None]:
        """Let another program have the terminal."""
        return nullcontext()

    def has_echoed(self, text: str) -> bool:
        """Whether this was the last input, and still stands where it was typed."""
        return False

    def size(self) -> os.terminal_size:
        try:
            columns, rows = os.get_terminal_size(self.stdout.fileno())
        except OSError:
            columns = rows = 0
        return os.terminal_size((columns or 80, rows or 24))

    def width(self) -> int:
        return self.size().columns

    def spelt(self, text: str) -> str:
        """Our own symbols, in characters that the terminal has."""
        return text.translate(_ASCII) if self.ascii_only else text

    def styled(self, text: str, code: str = "2") -> str:
        text = self.spelt(printable(text))
        return f"\x1b[{code}m{text}\x1b[0m" if self.colour and code and text else text

    def say(self, text: str, code: str = "2") -> None:
        self.write("".join(self.styled(line, code) + "\n" for line in text.split("\n")))
