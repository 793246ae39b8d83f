"""The windows of the live region."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from prompt_toolkit.filters import Condition
from prompt_toolkit.layout import (
    BufferControl,
    ConditionalContainer,
    Dimension,
    HSplit,
    Layout,
    UIContent,
    UIControl,
    VerticalAlign,
    Window,
)
from prompt_toolkit.layout.processors import AfterInput, ConditionalProcessor, PasswordProcessor

from .rows import Row

if TYPE_CHECKING:
    from .screen import Screen

_INPUT_ROWS = 12


class _Rows(UIControl):
    def __init__(self, rows: Callable[[], list[Row]]) -> None:
        self._rows = rows

    def create_content(self, width: int, height: int) -> UIContent:
        rows = self._rows()
        return UIContent(rows.__getitem__, len(rows), show_cursor=False)


class Region:
    def __init__(self, screen: "Screen") -> None:
        self.above: list[Row] = []
        self.below: list[Row] = []
        self._screen, focus = screen, screen.focus
        self._draft = self._input(BufferControl(screen.buffer, [AfterInput(self._suggestion)]))
        secret = Condition(lambda: bool(focus.panel and focus.panel.asking.question.secret))
        hiding = ConditionalProcessor(PasswordProcessor(), secret)
        self._field = self._input(BufferControl(focus.field, [hiding]))
        self._field.always_hide_cursor = Condition(lambda: not self._prompt())
        answering = Condition(lambda: focus.answering is not None)
        windows = [
            Window(_Rows(lambda: self.above), height=lambda: len(self.above)),
            ConditionalContainer(self._draft, ~answering),
            ConditionalContainer(self._field, answering),
            Window(_Rows(lambda: self.below), height=lambda: len(self.below)),
        ]
        self.layout = Layout(HSplit(windows, align=VerticalAlign.TOP), self._draft)

    def direct_keys(self) -> None:
        wanted = self._field if self._screen.focus.answering else self._draft
        if self.layout.current_window is not wanted:
            self.layout.current_window = wanted

    def input_height(self) -> int:
        columns, rows = self._screen.size()
        return self.layout.current_window.preferred_height(columns, rows).preferred

    def _input(self, control: BufferControl) -> Window:
        def most_rows() -> Dimension:
            return Dimension(min=1, max=max(1, min(_INPUT_ROWS, self._screen.size().lines // 2)))

        return Window(
            control,
            height=most_rows,
            dont_extend_height=True,
            wrap_lines=True,
            get_line_prefix=self._prefix,
        )

    def _prompt(self) -> str:
        if panel := self._screen.focus.answering:
            return f"  {panel.prompt}" if panel.takes_text else ""
        return self._screen.spelt("\u203a ")

    def _prefix(self, line: int, wraps: int) -> Row:
        prompt = self._prompt()
        if len(prompt) + 2 > self._screen.width():
            return []
        return [("class:chosen", " " * len(prompt) if line or wraps else prompt)]

    def _suggestion(self) -> Row:
        screen, tab = self._screen, self._screen.manager.tab
        if rest := screen.menu.rest(screen.buffer.document):
            return [("class:dim", rest)]
        if screen.draft or tab.busy:
            return []
        text = screen.spelt("Ask anything · / commands · @ files · ! shell")
        return [("class:dim", text if len(text) + 4 < screen.width() else "")]
