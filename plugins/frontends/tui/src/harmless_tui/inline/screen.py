"""The prompt_toolkit application, and the scrollback above it."""

import asyncio
import os
import signal
import sys
import termios
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TextIO

from prompt_toolkit.application import Application, in_terminal
from prompt_toolkit.application.current import set_app
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.enums import EditingMode
from prompt_toolkit.input.vt100 import Vt100Input
from prompt_toolkit.styles import Style

from harmless_hookspecs import one_line

from ..commands import state_of
from ..display import Display
from ..tab import Tab, name_of
from ..tab_manager import TabManager
from .drawing import FrameOutput, InlineApplication
from .keys import bindings
from .layout import Region, compose
from .menu import Menu
from .panel import Focus
from .rows import STYLES
from .scrollback import Scrollback

_FRAME_SECONDS, _SLOWEST_FRAME_SECONDS = 0.1, 0.25
_DRAWING_SHARE = 0.03
"""Of a core. Frames come less often if they would take more."""
# tmux holds back the signal of a resize for a quarter of a second.
_SETTLED_SECONDS = 0.3
_CLEAR = "\x1b[H\x1b[J"
_ASK_ROW_AND_WIDTH = "\x1b7\x1b[999C\x1b[6n\x1b8"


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
        self._app: InlineApplication | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._drawn_at = self._work_before = 0.0
        self._interval = _FRAME_SECONDS
        self._scrollback = Scrollback()
        self._settling: asyncio.TimerHandle | None = None
        self._asked_after: float | None = None
        """The frame after which the terminal was asked where the cursor is."""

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
        app = self._app = InlineApplication(
            self._region.layout,
            Style.from_dict(STYLES),
            include_default_pygments_style=False,
            key_bindings=bindings(self),
            erase_when_done=True,
            terminal_size_polling_interval=None,
            before_render=self._before_render,
            after_render=self._after_render,
            input=Vt100Input(sys.stdin),
            output=self._output,
        )
        app.ttimeoutlen, app.resized = 0.04, self._resized
        app.key_processor.before_key_press += self._before_key
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGTSTP, self.suspend)
        try:
            with suppress(EOFError):
                await app.run_async(set_exception_handler=False, handle_sigint=False)
        finally:
            loop.remove_signal_handler(signal.SIGTSTP)
            self._app = None
            self._write_finished()
            self._output.release()

    def write(self, text: str) -> None:
        self._unwritten.append(text)
        self.changed()

    def clear(self) -> None:
        self._unwritten.append(_CLEAR)
        self.changed()

    def cursor_reported(self, row: int, columns: int) -> None:
        """After a resize, draw anew the prose that is still in sight."""
        asked_after, self._asked_after = self._asked_after, None
        if asked_after is None or self._app is None or columns != self.width():
            return
        if asked_after != self._drawn_at:
            self._resized()
            return
        in_sight = row - 1 - self._app.renderer._cursor_pos.y
        rows, texts = self._scrollback.take_back(in_sight, columns)
        if rows:
            self._output.begin_frame()
            self._app.renderer.erase()
            self._output.cursor_up(rows)
            self._output.erase_down()
            self._unwritten[:0] = texts
            self._app._redraw()

    def signal(self, sequence: str) -> None:
        self._output.write_raw(sequence)
        self._output.flush()

    def changed(self) -> None:
        self._draw_in(self._drawn_at + self._interval - time.monotonic())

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
                    self._scrollback.forget()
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

    def _resized(self) -> None:
        if self._settling:
            self._settling.cancel()
        self._settling = asyncio.get_running_loop().call_later(_SETTLED_SECONDS, self._ask_cursor)

    def _ask_cursor(self) -> None:
        if self._app and not self._app._running_in_terminal:
            self._asked_after = self._drawn_at
            self.signal(_ASK_ROW_AND_WIDTH)

    def _write_finished(self) -> None:
        columns, rows = self.size()
        for text in self._unwritten:
            if text is _CLEAR:
                self._scrollback.forget()
                self._output.write_raw("\n" * (rows - 1) + text)
            else:
                self._output.write_raw(self._scrollback.add(text, columns))
        self._unwritten.clear()

    def _before_key(self, _: object) -> None:
        self.notice = ""
        self.focus.follow(self.manager.tab.asking)
        self.focus.pressed()
        self._region.direct_keys()
        if self._app:
            vi = self.vi_keys and not self.focus.answering
            self._app.editing_mode = EditingMode.VI if vi else EditingMode.EMACS

    def _before_render(self, app: Application[None]) -> None:
        self._drawn_at, tab = time.monotonic(), self.manager.tab
        self._work_before = time.thread_time()
        self._output.begin_frame()
        try:
            self.focus.follow(tab.asking)
            self._region.direct_keys()
            # A frame as tall as the window would push its own top into the scrollback.
            height = self.size().lines - 1 - self._region.measure_input()
            self._region.above, self._region.below = compose(self, tab, height)
            self._output.set_title(self.spelt(_title(tab)))
        except Exception as error:
            if not app.is_done:
                app.exit(exception=error)
        if self._unwritten:
            app.renderer.erase()
            self._write_finished()
        if tab.busy and not tab.asking:
            self._draw_in(self._interval)

    def _after_render(self, _: object) -> None:
        self._output.end_frame()
        affordable = (time.thread_time() - self._work_before) / _DRAWING_SHARE
        wanted = min(max(affordable, _FRAME_SECONDS), _SLOWEST_FRAME_SECONDS)
        self._interval += (wanted - self._interval) / 4


def _title(tab: Tab) -> str:
    session, state = tab.session, state_of(tab)
    name = name_of(session, 50) if session.title or session.turns else "Harmless"
    folder = one_line(session.cwd.name, 30) if session.harness.has_project else "chat"
    return f"[{state}] " * (state in ("working", "waiting")) + f"{name} · {folder}"
