"""The windows of the live region, and what they hold at one moment around the input."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from prompt_toolkit.filters import Condition, vi_insert_mode, vi_mode
from prompt_toolkit.layout import (
    BufferControl,
    ConditionalContainer,
    HSplit,
    Layout,
    UIContent,
    UIControl,
    VerticalAlign,
    Window,
)
from prompt_toolkit.layout.processors import AfterInput, ConditionalProcessor, PasswordProcessor
from prompt_toolkit.utils import get_cwidth

from harmless_hookspecs import one_line

from ..commands import state_of
from ..status import SEPARATOR, Item, fitted
from ..tab import Tab
from .rows import Row, from_ansi, row

if TYPE_CHECKING:
    from .screen import Screen

_INPUT_ROWS = 12
_SPINNER, _ASCII_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏", "|/-\\"
_LIVE_ROWS, _WAITING_ROWS = 12, 4
_QUICK_SECONDS = 0.2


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
        self._input_rows = 1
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

    def measure_input(self) -> int:
        """Once for a frame. Left to itself, the layout would do it four times."""
        columns, lines = self._screen.size()
        most = max(1, min(_INPUT_ROWS, lines // 2))
        control = self.layout.current_window.content
        wanted = control.preferred_height(columns, most, True, self._prefix)
        self._input_rows = min(wanted or 1, most)
        return self._input_rows

    def _input(self, control: BufferControl) -> Window:
        return Window(
            control,
            height=lambda: self._input_rows,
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


def compose(screen: "Screen", tab: Tab, height: int) -> tuple[list[Row], list[Row]]:
    """The rows above the input and below it, at most `height` in all."""
    panel, menu = screen.focus.panel, screen.menu
    if panel and panel.focused and not screen.notice:
        below = [row(screen, ("dim", f"  {panel.hint(screen.focus.field.text)}"))]
    else:
        added = [] if panel else tab.status.rows[: height // 6]
        own = ([("", "  "), *from_ansi(line)] for line in added)
        below = menu.rows(max(1, height - 1)) or [*own, _status(screen, tab)]
    if panel:
        above = panel.rows(max(1, height - len(below) - 2))
        if not panel.focused and screen.draft:
            above.append(row(screen, ("warning", f"  {panel.hint()}")))
        waiting = _waiting(screen, tab)
        # The last row offers the Up key, which is the question's while it listens.
        spare = max(height - len(below) - len(above) - 2, 0)
        above += waiting[:-1][:spare] if panel.focused else waiting
        if panel.asking.quiet or panel.asking.reminder or (panel.asking.weighty and above):
            above.insert(0, [])
        if above and (panel.takes_text or not panel.focused):
            above.append([])
    else:
        above = [*_working(screen, tab), *_waiting(screen, tab), []]
        room = min(_LIVE_ROWS, height - len(above) - len(below))
        above[:0] = map(from_ansi, tab.live(room))
    room = height - len(below)
    return above[-room:] if room > 0 else [], below[: max(height, 0)]


def _working(screen: "Screen", tab: Tab) -> list[Row]:
    elapsed = time.monotonic() - tab.began
    if not tab.busy or (elapsed < _QUICK_SECONDS and not tab.session.busy):
        return []
    frames = _ASCII_SPINNER if screen.ascii_only else _SPINNER
    minutes, seconds = divmod(int(elapsed), 60)
    clock = f"{minutes}m {seconds:02}s" if minutes else f"{seconds}s"
    label = one_line(next(filter(None, tab.jobs.values()), "Working"), 40)
    hint = "Esc stops" + " · Ctrl-B sends it to the background" * bool(tab.commands)
    spinner = ("accent", frames[int(elapsed * 8) % len(frames)])
    return [[], row(screen, spinner, ("plain", f" {label}"), ("dim", f" {clock} · {hint}"))]


def _waiting(screen: "Screen", tab: Tab) -> list[Row]:
    waiting = [("Steering", text) for text in tab.outbox.steering]
    waiting += [("Queued", text) for text in tab.outbox.queue]
    rows = [
        row(screen, ("accent", f"  ↳ {kind}: "), ("plain", one_line(text[:1000])))
        for kind, text in waiting[:_WAITING_ROWS]
    ]
    if waiting:
        more = f"and {len(waiting) - len(rows)} more · " if len(waiting) > len(rows) else ""
        rows.append(row(screen, ("dim", f"    {more}↑ to edit")))
    return rows


def _status(screen: "Screen", tab: Tab) -> Row:
    if screen.notice:
        return row(screen, ("warning", f"  {screen.notice}"))
    items = tab.status.items()
    if vi_mode() and not vi_insert_mode():
        items.insert(0, Item("NORMAL", 10, "accent"))
    states = [state_of(other) for other in tab.manager.tabs if other is not tab]
    for state, rank, style in (("waiting", 9, "warning"), ("done", 6, "accent")):
        if count := states.count(state):
            items.append(Item(f"{count} {state} (Ctrl-S)", rank, style, f"{count} {state}"))
    for state, rank in (("working", 5), ("idle", 1)):
        if count := states.count(state):
            items.append(Item(f"{count} more {state}", rank))
    if tab.manager.pastes.labels(screen.draft):
        items.append(Item("Ctrl-O expands", 0))
    elif screen.draft and tab.session.busy:
        items.append(Item("Enter steers, Tab queues", 4, "accent", "Tab queues"))
    parts = [("plain", "  ")]
    for item in fitted(items, screen.width() - 3, get_cwidth):
        parts += [("dim", SEPARATOR)] * (len(parts) > 1) + [(item.style, item.text)]
    return row(screen, *parts)
