"""The keys that work everywhere, and those of a question."""

import time
from typing import TYPE_CHECKING

from prompt_toolkit.filters import Condition, vi_mode, vi_navigation_mode
from prompt_toolkit.input.ansi_escape_sequences import ANSI_SEQUENCES
from prompt_toolkit.key_binding import KeyBindings, KeyBindingsBase, KeyPressEvent
from prompt_toolkit.key_binding.key_bindings import ConditionalKeyBindings, merge_key_bindings
from prompt_toolkit.key_binding.vi_state import InputMode
from prompt_toolkit.keys import Keys

from harmless_hookspecs import Choice, Session, modes_of, pick_mode, shown_mode

from ..commands import leave
from .drafting import Drafting
from .panel import Panel

_SHIFT_ENTER = ("\x1b[13;2u", "\x1b[27;2;13~")
_AGAIN_SECONDS = 2
_NEXT_MODE = {"ask": "accept-edits", "accept-edits": "plan"}
if TYPE_CHECKING:
    from .screen import Screen

_STEPS = {"up": -1, "c-p": -1, "down": 1, "c-n": 1, "pageup": -10, "pagedown": 10}


def bindings(screen: "Screen") -> KeyBindingsBase:
    ANSI_SEQUENCES.update(dict.fromkeys(_SHIFT_ENTER, Keys.ControlJ))
    keys, manager, focus = KeyBindings(), screen.manager, screen.focus
    warned_at = escaped_at = 0.0

    @keys.add("escape")
    def _(event: KeyPressEvent) -> None:
        nonlocal escaped_at
        tab = manager.tab
        if (panel := focus.answering) and panel.remarking:
            panel.remarking = False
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

    return merge_key_bindings([keys, Drafting(screen).keys(), _answer_keys(screen)])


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


def _answer_keys(screen: "Screen") -> KeyBindingsBase:
    keys, focus = KeyBindings(), screen.focus

    def panel() -> Panel:
        assert focus.panel
        return focus.panel

    choosing = Condition(lambda: bool(panel().asking.question.choices) and not panel().remarking)
    by_key = Condition(lambda: not panel().takes_text)

    def answer(choice: Choice | None, text: str = "") -> None:
        panel().asking.answer(choice, text)
        focus.expect()

    def to_draft(text: str) -> None:
        panel().focused = False
        screen.buffer.insert_text(text)

    for key, step in _STEPS.items():

        @keys.add(key, filter=choosing)
        def _(_: KeyPressEvent, step: int = step) -> None:
            panel().move(step)

    @keys.add("enter")
    def _(_: KeyPressEvent) -> None:
        text = screen.manager.pastes.expand(focus.field.text).strip()
        if not panel().asking.question.choices:
            answer(None, text)
        elif panel().chosen:
            answer(panel().chosen, text if panel().remarking else "")

    @keys.add("c-j")
    @keys.add("escape", "enter")
    def _(_: KeyPressEvent) -> None:
        if not choosing():
            focus.field.insert_text("\n")

    @keys.add("tab")
    def _(_: KeyPressEvent) -> None:
        if by_key():
            panel().begin_remark()

    @keys.add(Keys.Any, filter=by_key)
    def _(event: KeyPressEvent) -> None:
        # Only numbers, y and n: a key of the choice's own may be the first letter of a sentence.
        if event.data.lower() in "yn123456789" and (found := panel().asking.choice_for(event.data)):
            answer(found)
        elif event.data.isprintable() and not event.data.isdigit():
            to_draft(event.data)

    @keys.add(Keys.BracketedPaste)
    def _(event: KeyPressEvent) -> None:
        if by_key():
            to_draft(screen.manager.pastes.collapse(event.data))
        elif panel().asking.question.secret or panel().asking.is_list:
            focus.field.insert_text(event.data.strip())
        else:
            focus.field.insert_text(screen.manager.pastes.collapse(event.data))

    return ConditionalKeyBindings(keys, Condition(lambda: focus.answering is not None))
