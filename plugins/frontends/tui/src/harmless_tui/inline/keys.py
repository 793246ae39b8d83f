"""The keys that work everywhere."""

import time
from typing import TYPE_CHECKING

from prompt_toolkit.filters import Condition, vi_mode, vi_navigation_mode
from prompt_toolkit.input.ansi_escape_sequences import ANSI_SEQUENCES
from prompt_toolkit.key_binding import KeyBindings, KeyBindingsBase, KeyPressEvent
from prompt_toolkit.key_binding.key_bindings import merge_key_bindings
from prompt_toolkit.key_binding.vi_state import InputMode
from prompt_toolkit.keys import Keys

from harmless_hookspecs import Session, modes_of, pick_mode, shown_mode

from ..commands import leave
from .answering import answer_keys
from .drafting import Drafting

_SHIFT_ENTER = ("\x1b[13;2u", "\x1b[27;2;13~")
_AGAIN_SECONDS = 2
_NEXT_MODE = {"ask": "accept-edits", "accept-edits": "plan"}
if TYPE_CHECKING:
    from .screen import Screen


def bindings(screen: "Screen") -> KeyBindingsBase:
    ANSI_SEQUENCES.update(dict.fromkeys(_SHIFT_ENTER, Keys.ControlJ))
    keys, manager, focus = KeyBindings(), screen.manager, screen.focus
    warned_at = escaped_at = 0.0

    @keys.add("escape")
    def _(event: KeyPressEvent) -> None:
        nonlocal escaped_at
        tab = manager.tab
        if (panel := focus.answering) and (panel.remarking or panel.typing):
            panel.remarking = panel.typing = False
            focus.field.reset()
        elif vi_mode() and screen.draft and not vi_navigation_mode():
            screen.menu.close()
            _leave_insert_mode(event)
        elif screen.menu.offers:
            screen.menu.close()
        elif tab.busy or tab.asking:
            tab.interrupt()
        elif screen.draft or not tab.session.turns:
            pass
        elif time.monotonic() - escaped_at < _AGAIN_SECONDS:
            escaped_at = 0
            focus.expect()
            manager.perform(tab, "/rewind")
        else:
            escaped_at, screen.notice = time.monotonic(), "Esc again goes back to an earlier turn"

    @keys.add("c-b", filter=Condition(lambda: bool(manager.tab.commands)))
    def _(_: KeyPressEvent) -> None:
        manager.spawn(manager.tab.stop_waiting(), manager.tab)

    @keys.add(Keys.CPRResponse, save_before=lambda _: False)
    def _(event: KeyPressEvent) -> None:
        row, column = map(int, event.data[2:-1].split(";"))
        screen.cursor_reported(row, column)

    @keys.add("c-c")
    def _(event: KeyPressEvent) -> None:
        nonlocal warned_at
        if (buffer := event.current_buffer).text:
            if buffer is screen.buffer:
                manager.tab.history.entries.insert(0, manager.pastes.remember(buffer.text))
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
    def _(_: KeyPressEvent) -> None:
        if not focus.panel:  # What is being asked must stay in sight.
            screen.clear()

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
            _cycle_mode(manager.tab.session)

    @keys.add("c-r")
    def _(_: KeyPressEvent) -> None:
        """Where no later binding takes it, it must not start prompt_toolkit's own search."""

    return merge_key_bindings([keys, Drafting(screen).keys(), answer_keys(screen)])


def _leave_insert_mode(event: KeyPressEvent) -> None:
    vi, buffer = event.app.vi_state, event.current_buffer
    if vi.input_mode in (InputMode.INSERT, InputMode.REPLACE):
        buffer.cursor_position += buffer.document.get_cursor_left_position()
    vi.input_mode = InputMode.NAVIGATION
    buffer.exit_selection()


def _cycle_mode(session: Session) -> None:
    if session.harness.has_project and (shown := shown_mode(session)):
        name = _NEXT_MODE.get(shown.name)
        pick_mode(session, name if name in modes_of(session) else "ask")
