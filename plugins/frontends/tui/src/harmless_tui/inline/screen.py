"""The prompt_toolkit application, and the scrollback above it."""

import asyncio
import os
import signal
import sys
import termios
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import TextIO

from prompt_toolkit.application import Application, in_terminal
from prompt_toolkit.application.current import set_app
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.data_structures import Size
from prompt_toolkit.document import Document
from prompt_toolkit.input.vt100 import Vt100Input
from prompt_toolkit.output.color_depth import ColorDepth
from prompt_toolkit.output.vt100 import Vt100_Output
from prompt_toolkit.renderer import Renderer
from prompt_toolkit.styles import Style

from ..display import Display
from ..tab_manager import TabManager
from .keys import bindings
from .layout import Region, compose
from .menu import Menu
from .panel import Focus
from .rows import STYLES

_FRAME_SECONDS = 0.06
_SPINNER_SECONDS = 0.125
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
        self.disable_bracketed_paste()
        self.enable_autowrap()
        self.show_cursor()
        self.flush()


def rows_gained(renderer: Renderer, columns: int) -> int:
    """The rows added above the cursor when a narrower window wraps the last frame."""
    screen, cursor = renderer.last_rendered_screen, renderer._cursor_pos
    rewraps = "TMUX" in os.environ or not (
        "XTERM_VERSION" in os.environ or os.environ.get("TERM") == "linux"
    )
    if screen is None or not rewraps:
        return 0
    ends = (
        max((x for x, cell in screen.data_buffer[y].items() if cell.char != " "), default=0)
        for y in range(cursor.y)
    )
    return sum(end // columns for end in ends) + cursor.x // columns


class _Application(Application[None]):
    output: FrameOutput

    def _on_resize(self) -> None:
        if not self._running_in_terminal:
            self.output.begin_frame()
            self.output.cursor_up(rows_gained(self.renderer, self.output.get_size().columns))
            super()._on_resize()


class Screen(Display):
    colour = True
    manager: TabManager
    menu: Menu

    def __init__(self, stdout: TextIO) -> None:
        super().__init__(stdout)
        self.buffer = Buffer(multiline=True)
        self.focus = Focus(self)
        self.notice = ""
        """Takes the place of the status line until the next key."""
        self._output = FrameOutput(stdout, self.size)
        self._modes = termios.tcgetattr(sys.stdin)
        self._unwritten: list[str] = []
        self._app: _Application | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._drawn_at = 0.0

    @property
    def draft(self) -> str:
        return self.buffer.text

    @draft.setter
    def draft(self, text: str) -> None:
        self.buffer.document = Document(text)
        if self._app:
            self.menu.close()
        self.changed()

    async def run(self, manager: TabManager) -> None:
        self.manager, self.menu = manager, Menu(manager)
        self._region = Region(self)
        self.buffer.on_text_changed += lambda b: self.menu.follow(b.document.text_before_cursor)
        app = self._app = _Application(
            self._region.layout,
            Style.from_dict(STYLES),
            include_default_pygments_style=False,
            key_bindings=bindings(self),
            erase_when_done=True,
            terminal_size_polling_interval=None,
            before_render=self._before_render,
            after_render=lambda _: self._output.end_frame(),
            input=Vt100Input(sys.stdin),
            output=self._output,
        )
        # Esc is also how Alt-keys begin, so it waits for what may follow; but not for long.
        app.ttimeoutlen, app.timeoutlen = 0.04, 0.02
        app.key_processor.before_key_press += self._before_key
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGTSTP, self.suspend)
        try:
            with suppress(EOFError):
                await app.run_async(set_exception_handler=False, handle_sigint=False)
        finally:
            loop.remove_signal_handler(signal.SIGTSTP)
            self._app = None
            self._output.write_raw("".join(self._unwritten))
            self._output.release()

    def write(self, text: str) -> None:
        self._unwritten.append(text)
        self.changed()

    def signal(self, sequence: str) -> None:
        self._output.write_raw(sequence)
        self._output.flush()

    def changed(self) -> None:
        self._draw_in(self._drawn_at + _FRAME_SECONDS - time.monotonic())

    @asynccontextmanager
    async def handed_over(self) -> AsyncIterator[None]:
        assert self._app
        app, loop = self._app, asyncio.get_running_loop()
        # Ctrl-C and Ctrl-Z are the other program's now, and it may take SIGWINCH for itself.
        interrupt = signal.signal(signal.SIGINT, lambda *_: None)
        loop.remove_signal_handler(signal.SIGTSTP)
        try:
            with set_app(app):
                async with in_terminal():
                    self._output.release()
                    termios.tcsetattr(sys.stdin, termios.TCSANOW, self._modes)
                    yield
        finally:
            signal.signal(signal.SIGINT, interrupt)
            if self._app:
                loop.add_signal_handler(signal.SIGTSTP, self.suspend)
                loop.add_signal_handler(signal.SIGWINCH, app._on_resize)

    def suspend(self) -> None:
        async def stop() -> None:
            async with self.handed_over():
                os.killpg(0, signal.SIGTSTP)

        self.manager.spawn(stop(), self.manager.tab)

    def _draw_in(self, seconds: float) -> None:
        if self._app is None:
            return
        loop = asyncio.get_running_loop()
        if self._timer and self._timer.when() <= loop.time() + max(seconds, 0):
            return
        if self._timer:
            self._timer.cancel()
        self._timer = loop.call_later(seconds, self._draw)

    def _draw(self) -> None:
        self._timer = None
        if self._app:
            self._app.invalidate()

    def _before_key(self, _: object) -> None:
        self.notice = ""
        self.focus.follow(self.manager.tab.asking)
        self.focus.pressed()
        self._region.direct_keys()

    def _before_render(self, app: Application[None]) -> None:
        self._drawn_at, tab = time.monotonic(), self.manager.tab
        self._output.begin_frame()
        try:
            self.focus.follow(tab.asking)
            self._region.direct_keys()
            # A frame as tall as the window would push its own top into the scrollback.
            height = self.size().lines - 1 - self._region.input_height()
            self._region.above, self._region.below = compose(self, tab, height)
        except Exception as error:
            if not app.is_done:
                app.exit(exception=error)
        if self._unwritten:
            app.renderer.erase()
            self._output.write_raw("".join(self._unwritten))
            self._unwritten.clear()
        if tab.busy and not tab.asking:
            self._draw_in(_SPINNER_SECONDS)
