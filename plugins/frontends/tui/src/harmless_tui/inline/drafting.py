"""The keys of the input, and writing it in the user's editor."""

import asyncio
import os
import re
import shlex
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from prompt_toolkit.application import get_app
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, vi_insert_mode, vi_mode, vi_navigation_mode
from prompt_toolkit.key_binding import KeyBindings, KeyBindingsBase, KeyPressEvent
from prompt_toolkit.key_binding.key_bindings import ConditionalKeyBindings
from prompt_toolkit.key_binding.vi_state import InputMode
from prompt_toolkit.keys import Keys

from harmless_hookspecs import Choice, HarmlessError, Question, one_line

from ..clipboard import paste_image
from ..commands import browse
from ..display import Display
from ..tab import Tab

if TYPE_CHECKING:
    from .screen import Screen


class Drafting:
    def __init__(self, screen: "Screen") -> None:
        self._screen, self._buffer = screen, screen.buffer
        self._manager, self._menu = screen.manager, screen.menu
        self._place = -1
        """In the history. The user's own draft is before its start."""
        self._own = self._recalled = ""
        self._completed: Document | None = None
        """The input just after a file's name was completed, which a range of lines may follow."""

    def keys(self) -> KeyBindingsBase:
        keys, manager, buffer = KeyBindings(), self._manager, self._buffer
        after_ctrl_x = False

        keys.add("enter")(lambda _: self._enter())
        keys.add("tab")(lambda _: self._tab())
        keys.add("right", filter=Condition(lambda: bool(self._menu.rest(buffer.document))))(
            lambda _: buffer.insert_text(self._menu.rest(buffer.document))
        )
        for key, step in {"up": -1, "c-p": -1, "down": 1, "c-n": 1}.items():
            keys.add(key)(lambda _, step=step: self._move(step))
        for key, step in {"k": -1, "j": 1}.items():
            keys.add(key, filter=vi_navigation_mode)(lambda _, step=step: self._move(step))
        for sequence in (["c-j"], ["escape", "enter"]):
            keys.add(*sequence)(lambda _: buffer.insert_text("\n"))
        keys.add(Keys.BracketedPaste)(lambda event: self._paste(event.data))
        keys.add("c-v", filter=~vi_mode | vi_insert_mode)(lambda _: self._paste(""))
        keys.add("backspace", filter=Condition(lambda: bool(self._label_before())))(
            lambda _: buffer.delete_before_cursor(len(self._label_before()))
        )

        # So that `u` takes back all that was inserted, and not one character.
        @keys.add(Keys.Any, filter=vi_insert_mode, save_before=lambda _: not buffer.text)
        def _(event: KeyPressEvent) -> None:
            buffer.insert_text(event.data)

        # prompt_toolkit's own takes the space after the word too.
        @keys.add("c", "w", filter=vi_navigation_mode)
        def _(event: KeyPressEvent) -> None:
            words = rf" +|(?: *(?:\w+|[^\w\s]+)){{0,{event.arg}}}"
            found = re.match(words, buffer.document.text_after_cursor)
            buffer.delete(found.end() if found else 0)
            event.app.vi_state.input_mode = InputMode.INSERT

        @keys.add("#", filter=Condition(lambda: buffer.document == self._completed))
        @keys.add(":", filter=Condition(lambda: buffer.document == self._completed))
        def _(event: KeyPressEvent) -> None:
            buffer.delete_before_cursor()
            buffer.insert_text(event.data)

        @keys.add("c-o")
        def _(_: KeyPressEvent) -> None:
            self._screen.draft = manager.pastes.expand(buffer.text)

        @keys.add("c-r")
        def _(_: KeyPressEvent) -> None:
            if manager.tab.history.entries and not manager.tab.asking:
                self._screen.focus.expect()
                manager.tab.start("", self._search(manager.tab))

        @keys.add("c-t")
        def _(_: KeyPressEvent) -> None:
            manager.spawn(browse(manager.tab, transcript=True), manager.tab)

        @keys.add("c-g")
        def _(_: KeyPressEvent) -> None:
            manager.spawn(self._edit(), manager.tab)

        # Not one binding of two keys: the wait for a second key is kept short, for Esc's sake.
        @keys.add("c-x", eager=True)
        def _(_: KeyPressEvent) -> None:
            nonlocal after_ctrl_x
            after_ctrl_x = True

        @keys.add("c-e", filter=Condition(lambda: after_ctrl_x))
        def _(event: KeyPressEvent) -> None:
            nonlocal after_ctrl_x
            after_ctrl_x = False
            if [press.key for press in event.previous_key_sequence] == [Keys.ControlX]:
                manager.spawn(self._edit(), manager.tab)
            else:
                buffer.cursor_position += buffer.document.get_end_of_line_position()

        return ConditionalKeyBindings(keys, Condition(lambda: not self._screen.focus.answering))

    def _paste(self, text: str) -> None:
        """Where the clipboard holds only an image, some terminals paste nothing."""
        manager = self._manager
        if not text:
            manager.spawn(self._paste_image(), manager.tab)
            return
        # A command wants the path itself.
        images = None if self._buffer.text.startswith(("!", "/")) else manager.pastes.dropped(text)
        self._buffer.insert_text(images or manager.pastes.collapse(text))

    async def _paste_image(self) -> None:
        for path in await paste_image(self._manager.tab):
            self._buffer.insert_text(f"{self._manager.pastes.image(path)} ")
        self._screen.changed()

    def _label_before(self) -> str:
        before = self._buffer.document.text_before_cursor[-60:]
        return next((x for x in self._manager.pastes.labels(before) if before.endswith(x)), "")

    def _enter(self) -> None:
        buffer, menu = self._buffer, self._menu
        before = buffer.document.text_before_cursor
        if before.endswith("\\"):
            buffer.delete_before_cursor()
            buffer.insert_text("\n")
            return
        if (offer := menu.chosen) and before[menu.start :] != offer.text.rstrip():
            runs = menu.is_command
            self._complete()
            if not runs:
                return
        if buffer.text != "/" and not self._screen.focus.is_early_answer:
            self._submit(queue=False)

    def _submit(self, *, queue: bool) -> None:
        if (typed := self._buffer.text).strip():
            self._buffer.reset()
            get_app().vi_state.reset()
            self._menu.close()
            self._screen.focus.expect()
            self._manager.submit(typed.rstrip(), queue=queue)

    def _tab(self) -> None:
        panel = self._screen.focus.panel
        if self._menu.searching:
            self._manager.spawn(self._complete_when_ready(self._buffer.text), self._manager.tab)
        elif self._menu.offers:
            self._complete()
        elif panel:
            panel.focused = True
        elif self._manager.tab.busy:
            self._submit(queue=True)

    async def _complete_when_ready(self, typed: str) -> None:
        await self._menu.settled()
        if self._buffer.text == typed and self._menu.offers:
            self._complete()

    def _complete(self) -> None:
        buffer, menu = self._buffer, self._menu
        offer = menu.chosen or menu.offers[0]
        buffer.delete_before_cursor(buffer.cursor_position - menu.start)
        buffer.insert_text(offer.text)
        if offer.text.startswith("@") and offer.text.endswith(" "):
            self._completed = buffer.document

    def _move(self, step: int) -> None:
        document, tab = self._buffer.document, self._manager.tab
        if self._menu.offers:
            self._menu.move(step)
        elif step < 0 and not document.on_first_line:
            self._buffer.cursor_up()
        elif step > 0 and not document.on_last_line:
            self._buffer.cursor_down()
        elif step < 0 and (waiting := tab.outbox.take_back()):
            tab.give_back(*waiting)
        else:
            self._recall(tab.history.entries, -step)

    def _recall(self, entries: list[str], step: int) -> None:
        if self._place < 0 or self._buffer.text != self._recalled:
            self._place, self._own = -1, self._buffer.text
        if -1 <= (place := self._place + step) < len(entries):
            self._place = place
            self._recalled = self._own if place < 0 else self._manager.pastes.recall(entries[place])
            self._screen.draft = self._recalled

    async def _search(self, tab: Tab) -> None:
        entries = tab.history.entries
        choices = tuple(
            Choice(str(place), one_line(text[:1000]), detail=text if "\n" in text else "")
            for place, text in enumerate(entries)
        )
        answer = await tab.ask(Question("Search the history", choices), quietly=True, listed=True)
        if answer.choice:
            tab.give_back(self._manager.pastes.recall(entries[int(answer.choice.key)]))

    async def _edit(self) -> None:
        draft = self._manager.pastes.expand(self._buffer.text)
        self._screen.draft = await _edited(self._screen, draft)


async def _edited(display: Display, text: str) -> str:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with tempfile.TemporaryDirectory(prefix="harmless-") as folder:
        path = Path(folder, "prompt.md")
        path.write_text(text, "utf-8", "replace")
        async with display.handed_over():
            try:
                # Our own descriptor 1 leads to the log.
                process = await asyncio.create_subprocess_exec(
                    *shlex.split(editor), path, stdin=sys.stdin, stdout=display.stdout
                )
            except (OSError, ValueError) as error:
                raise HarmlessError(
                    f"The editor {editor!r} did not start: {error}. Set $EDITOR to one that does."
                ) from None
            try:
                code = await process.wait()
            except asyncio.CancelledError:
                process.terminate()
                await process.wait()
                raise
        if code:
            raise HarmlessError(f"The editor ended with code {code}, so the input is unchanged.")
        return path.read_text("utf-8-sig", "replace").rstrip("\n")
