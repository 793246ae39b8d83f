"""The keys that work everywhere."""

import time
from typing import TYPE_CHECKING

from prompt_toolkit.input.ansi_escape_sequences import ANSI_SEQUENCES
from prompt_toolkit.key_binding import KeyBindings, KeyBindingsBase, KeyPressEvent
from prompt_toolkit.key_binding.key_bindings import merge_key_bindings
from prompt_toolkit.keys import Keys

from ..commands import leave
from ..modes import cycle_mode
from .answering import answer_keys
from .drafting import Drafting

if TYPE_CHECKING:
    from .screen import Screen

_SHIFT_ENTER = ("\x1b[13;2u", "\x1b[27;2;13~")
_AGAIN_SECONDS = 2


def bindings(screen: "Screen") -> KeyBindingsBase:
    ANSI_SEQUENCES.update(dict.fromkeys(_SHIFT_ENTER, Keys.ControlJ))
    keys, manager, focus = KeyBindings(), screen.manager, screen.focus
    warned_at = 0.0

    @keys.add("escape")
    def _(_: KeyPressEvent) -> None:
        if (panel := focus.answering) and panel.remarking:
            panel.remarking = False
            focus.field.reset()
        elif screen.menu.offers:
            screen.menu.close()
        else:
            manager.tab.interrupt()

    @keys.add("c-c")
    def _(event: KeyPressEvent) -> None:
        nonlocal warned_at
        if (buffer := event.current_buffer).text:
            buffer.text = ""
        elif manager.tab.busy:
            manager.tab.interrupt()
        elif time.monotonic() - warned_at < _AGAIN_SECONDS:
            focus.expect()
            manager.tab.start("", leave(manager.tab))
        else:
            warned_at, screen.notice = time.monotonic(), "Press Ctrl-C again to leave"

    @keys.add("c-d")
    def _(event: KeyPressEvent) -> None:
        if event.current_buffer.text:
            event.current_buffer.delete()
        elif focus.panel and focus.panel.asking.asker:
            manager.tab.interrupt()
        elif focus.panel:
            screen.notice = "Answer first, or press Esc"
        else:
            focus.expect()
            manager.tab.start("", leave(manager.tab))

    @keys.add("c-z")
    def _(_: KeyPressEvent) -> None:
        screen.suspend()

    @keys.add("c-l")
    def _(event: KeyPressEvent) -> None:
        event.app.renderer.erase()

    @keys.add("c-s")
    def _(_: KeyPressEvent) -> None:
        place = manager.tabs.index(manager.tab)
        if others := [*manager.tabs[place + 1 :], *manager.tabs[:place]]:
            manager.show(min(others, key=lambda tab: (not tab.asking, not tab.unseen)))
        else:
            screen.notice = "This is the only live session. /new starts another"

    @keys.add("s-tab")
    def _(_: KeyPressEvent) -> None:
        if not focus.answering:
            cycle_mode(manager.tab.session)

    @keys.add("c-r")
    def _(_: KeyPressEvent) -> None:
        """Where no later binding takes it, it must not start prompt_toolkit's own search."""

    return merge_key_bindings([keys, Drafting(screen).keys(), answer_keys(screen)])
