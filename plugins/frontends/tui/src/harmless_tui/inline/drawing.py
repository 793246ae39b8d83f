"""What is changed in prompt_toolkit: whole frames, resizing, and the wait for a second key."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import TextIO

from prompt_toolkit.application import Application
from prompt_toolkit.data_structures import Size
from prompt_toolkit.enums import EditingMode
from prompt_toolkit.keys import Keys
from prompt_toolkit.output.color_depth import ColorDepth
from prompt_toolkit.output.vt100 import Vt100_Output
from prompt_toolkit.renderer import Renderer

from .scrollback import rewraps

_KEEP_TITLE, _RESTORE_TITLE = "\x1b[22;0t", "\x1b[23;0t"
_BEGIN_UPDATE, _END_UPDATE = "\x1b[?2026h", "\x1b[?2026l"


class FrameOutput(Vt100_Output):
    def __init__(self, stdout: TextIO, size: Callable[[], os.terminal_size]) -> None:
        super().__init__(
            stdout,
            lambda: Size(rows=size().lines, columns=size().columns),
            os.environ.get("TERM"),
            ColorDepth.from_env(),
            enable_cpr=False,
        )
        self._in_frame = False
        self._title = ""

    def set_title(self, title: str) -> None:
        """An empty one brings back the terminal's own."""
        if title != self._title:
            self.write_raw(_KEEP_TITLE * (not self._title))
            super().set_title(title)
            self.write_raw(_RESTORE_TITLE * (not title))
            self._title = title

    def erase_down(self) -> None:
        """Never from the top left corner, which tmux takes as a wish to keep the screen."""
        self.write_raw("\x1b[K\x1b7\x1b[C\x1b[J\x1b8")

    def begin_frame(self) -> None:
        if not self._in_frame:
            self._in_frame = True
            self.write_raw(_BEGIN_UPDATE)

    def end_frame(self) -> None:
        if self._in_frame:
            self._in_frame = False
            self.write_raw(_END_UPDATE)
        self.flush()

    def flush(self) -> None:
        if not self._in_frame:
            with suppress(OSError):  # The window has gone, and SIGHUP is on its way.
                super().flush()

    def disable_bracketed_paste(self) -> None:
        """Erasing the live region turns it off, and a paste just then would be taken for keys."""
        if not self._in_frame:
            super().disable_bracketed_paste()

    def release(self) -> None:
        """Leave the terminal as other programs expect it."""
        self.end_frame()
        self.set_title("")
        self.disable_bracketed_paste()
        self.enable_autowrap()
        self.show_cursor()
        self.flush()


def rows_gained(renderer: Renderer, columns: int) -> int:
    """The rows added above the cursor when a narrower window wraps the last frame."""
    screen, cursor = renderer.last_rendered_screen, renderer._cursor_pos
    if screen is None or not rewraps():
        return 0
    ends = (
        max((x for x, cell in screen.data_buffer[y].items() if cell.char != " "), default=0)
        for y in range(cursor.y)
    )
    return sum(end // columns for end in ends) + cursor.x // columns


class InlineApplication(Application[None]):
    output: FrameOutput
    resized: Callable[[], None]

    @property
    def timeoutlen(self) -> float:
        """Esc is also how Alt-keys begin, so it waits for what may follow; but not for long."""
        waiting = self.key_processor.key_buffer
        is_letter = waiting and not isinstance(waiting[0].key, Keys)
        return 2 if is_letter and self.editing_mode is EditingMode.VI else 0.02

    @timeoutlen.setter
    def timeoutlen(self, _: float | None) -> None:
        pass

    def _on_resize(self) -> None:
        if not self._running_in_terminal:
            self.output.begin_frame()
            self.output.cursor_up(rows_gained(self.renderer, self.output.get_size().columns))
            super()._on_resize()
            self.resized()
