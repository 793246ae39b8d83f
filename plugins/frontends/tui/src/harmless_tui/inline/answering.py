"""The keys of a question."""

import asyncio
from typing import TYPE_CHECKING

from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyBindings, KeyBindingsBase, KeyPressEvent
from prompt_toolkit.key_binding.key_bindings import ConditionalKeyBindings
from prompt_toolkit.keys import Keys

from harmless_hookspecs import Choice

from .panel import Panel

if TYPE_CHECKING:
    from .screen import Screen

_STEPS = {"up": -1, "c-p": -1, "down": 1, "c-n": 1, "pageup": -10, "pagedown": 10}
_ALONE_SECONDS = 0.4
"""A `y` that more keys follow this soon is the start of "you must not"."""


def answer_keys(screen: "Screen") -> KeyBindingsBase:
    keys, focus = KeyBindings(), screen.focus

    def panel() -> Panel:
        assert focus.panel
        return focus.panel

    choosing = Condition(
        lambda: bool(panel().asking.question.choices) and not (panel().remarking or panel().typing)
    )
    by_key = Condition(lambda: not panel().takes_text)

    def answer(choice: Choice | None, text: str = "") -> None:
        panel().asking.answer(choice, text)
        focus.answered()

    def to_draft(text: str) -> None:
        panel().focused = False
        screen.buffer.insert_text(text)

    def answer_in_words(text: str) -> None:
        """Anything but the very name of a choice approves nothing."""
        asking, typed = panel().asking, focus.field.text
        if found := asking.choice_for(text.rstrip(".!")):
            answer(found)
        elif text and not asking.of_command:
            answer(asking.refusal, text)
        else:
            panel().typing = False
            focus.field.reset()
            to_draft(typed)

    def answer_if_alone(asked: Panel, key: str, choice: Choice) -> None:
        if focus.answering is asked and asked.typing and focus.field.text == key:
            answer(choice)

    for key, step in _STEPS.items():

        @keys.add(key, filter=choosing)
        def _(_: KeyPressEvent, step: int = step) -> None:
            panel().move(step)

    @keys.add("enter")
    def _(_: KeyPressEvent) -> None:
        text = screen.manager.pastes.expand(focus.field.text).strip()
        if not panel().asking.question.choices:
            answer(None, text)
        elif panel().typing:
            answer_in_words(text)
        elif panel().chosen:
            answer(panel().chosen, text if panel().remarking else "")
        elif not panel().asking.is_list:
            screen.notice = "Enter alone approves nothing. Press y or n"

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
        key, asking = event.data, panel().asking
        # Only numbers, y and n: a key of the choice's own may be the first letter of a sentence.
        found = asking.choice_for(key) if key.lower() in "yn123456789" else None
        if found and asking.of_command and not asking.weighty:
            answer(found)
        elif key in ("/", "!") or (asking.of_command and not found and key.isalpha()):
            to_draft(key)
        elif key.isprintable():
            panel().typing = True
            focus.field.insert_text(key)
            if found:
                later = asyncio.get_running_loop().call_later
                later(_ALONE_SECONDS, answer_if_alone, panel(), key, found)

    @keys.add(Keys.BracketedPaste)
    def _(event: KeyPressEvent) -> None:
        if by_key():
            to_draft(screen.manager.pastes.collapse(event.data))
        elif panel().asking.question.secret or panel().asking.is_list:
            focus.field.insert_text(event.data.strip())
        else:
            focus.field.insert_text(screen.manager.pastes.collapse(event.data))

    return ConditionalKeyBindings(keys, Condition(lambda: focus.answering is not None))
