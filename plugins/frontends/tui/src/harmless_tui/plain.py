"""The plain line mode: no colour, no animation, and the terminal's own line editing."""

import asyncio
import os
import signal
import sys
import termios
import time
from contextlib import suppress
from typing import TextIO

from harmless_hookspecs import one_line

from .asking import SETTLING_SECONDS, Asking
from .commands import leave
from .display import Display
from .tab_manager import TabManager

_PASTE_SECONDS = 0.03


class Plain(Display):
    colour = False

    def __init__(self, stdout: TextIO) -> None:
        super().__init__(stdout)
        self._input = sys.stdin.fileno()
        self._modes = termios.tcgetattr(self._input)
        self._manager: TabManager | None = None
        self._prompt = ""
        """What stands at the start of the cursor's line."""
        self._asked: Asking | None = None
        self._asked_at = 0.0
        self._typed = b""
        self._entered: str | None = None
        self._pause: asyncio.TimerHandle | None = None
        self._due = False
        self._waiting: set[str] = set()

    @property
    def draft(self) -> str:
        return ""

    @draft.setter
    def draft(self, text: str) -> None:
        if text:
            self.say(f"Not sent:\n{text}")

    async def run(self, manager: TabManager) -> None:
        self._manager, loop = manager, asyncio.get_running_loop()
        before = signal.signal(
            signal.SIGINT, lambda *_: loop.call_soon_threadsafe(self._stop, manager)
        )
        loop.add_reader(self._input, self._read, manager)
        self.changed()
        try:
            await asyncio.Future()
        finally:
            self._manager = None
            loop.remove_reader(self._input)
            signal.signal(signal.SIGINT, before)
            self._echo(True)
            self.write("")

    def write(self, text: str) -> None:
        self.signal("\n" + text if self._prompt else text)
        self._prompt = ""
        self.changed()

    def has_echoed(self, text: str) -> bool:
        return text == self._entered

    def signal(self, sequence: str) -> None:
        with suppress(OSError):
            self.stdout.write(sequence)
            self.stdout.flush()

    def changed(self) -> None:
        if self._manager and not self._due:
            self._due = True
            asyncio.get_running_loop().call_later(0.02, self._offer, self._manager)

    def _offer(self, manager: TabManager) -> None:
        if self._manager is None:
            return
        waiting = {tab.name for tab in manager.tabs if tab.asking and not tab.shown}
        for name in waiting - self._waiting:
            self.say(f"The session {name!r} waits for you: /switch")
        self._waiting, asking = waiting, manager.tab.asking
        if asking is not self._asked:
            self._asked, self._asked_at = asking, time.monotonic()
            self._echo(not (asking and asking.question.secret))
            if asking and asking.quiet:
                self.say(asking.question.text)
            for number, choice in enumerate(asking.question.choices if asking else (), 1):
                note = f" ({choice.note})" if choice.note else ""
                self.say(f"  {number}. {one_line(choice.label + note)}")
        if not self._prompt and (asking or not manager.tab.busy):
            self._prompt = "answer> " if asking else "> "
            self.signal(self._prompt)
        self._due = False

    def _echo(self, on: bool) -> None:
        modes = list(self._modes)
        modes[3] &= ~0 if on else ~termios.ECHO
        with suppress(termios.error):
            termios.tcsetattr(self._input, termios.TCSANOW, modes)

    def _stop(self, manager: TabManager) -> None:
        self._typed, self._prompt = b"", "^C"
        if manager.tab.busy:
            manager.tab.interrupt()
        else:
            self.say("Ctrl-D or /quit leaves.")

    def _read(self, manager: TabManager) -> None:
        try:
            data = os.read(self._input, 1 << 16)
        except OSError:
            data = b""
        if not data:
            if manager.tab.asking or not os.isatty(self._input):
                manager.quit()
            else:
                manager.tab.start("", leave(manager.tab))
            return
        self._typed += data
        if self._pause:
            self._pause.cancel()
        # Lines that come together were pasted, and are one message.
        self._pause = asyncio.get_running_loop().call_later(_PASTE_SECONDS, self._take, manager)

    def _take(self, manager: TabManager) -> None:
        if self._typed.endswith(b"\\\n"):
            return
        text, self._typed = self._typed.decode(sys.stdin.encoding, "replace"), b""
        asking, text = self._asked, text.replace("\\\n", "\n").removesuffix("\n")
        if not (asking and asking.question.secret):
            self._prompt = ""
        if asking is None or asking is not manager.tab.asking:
            if text.strip():
                self._entered = text.strip()
                manager.submit(text)
        elif asking.asker or time.monotonic() - self._asked_at > SETTLING_SECONDS:
            self._answer(asking, text.strip())
        else:
            self.draft = text
            self.say("That came as the question did, so it answered nothing.")
        self.changed()

    def _answer(self, asking: Asking, text: str) -> None:
        word, _, remark = text.partition(" ")
        choice = asking.choice_for(word or ("" if asking.weighty else asking.question.default))
        if not asking.question.choices:
            asking.answer(None, text)
        # A sentence that happens to start with "yes" approves nothing.
        elif choice and not (remark and choice.accepts and asking.weighty):
            asking.answer(choice, remark.strip())
        else:
            self.say("Type a number. A remark may follow a refusal. Ctrl-C stops.")
