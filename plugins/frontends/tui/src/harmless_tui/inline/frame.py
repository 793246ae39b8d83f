"""What the live region holds at one moment, around the input."""

import time
from typing import TYPE_CHECKING

from prompt_toolkit.utils import get_cwidth

from harmless_hookspecs import one_line

from ..commands import state_of
from ..status import SEPARATOR, Item, fitted
from ..tab import Tab
from .rows import Row, from_ansi, row

if TYPE_CHECKING:
    from .screen import Screen

_SPINNER, _ASCII_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏", "|/-\\"
_LIVE_ROWS, _WAITING_ROWS = 12, 4
_QUICK_SECONDS = 0.2


def compose(screen: "Screen", tab: Tab, height: int) -> tuple[list[Row], list[Row]]:
    """The rows above the input and below it, at most `height` in all."""
    panel, menu = screen.focus.panel, screen.menu
    if panel and panel.focused:
        below = [row(screen, ("dim", f"  {panel.hint()}"))]
    else:
        below = menu.rows(max(1, height - 1)) or [_status(screen, tab)]
    if panel:
        above = panel.rows(max(1, height - len(below) - 2))
        if not panel.focused and screen.draft:
            above.append(row(screen, ("warning", f"  {panel.hint()}")))
        if not panel.focused:
            above += _waiting(screen, tab)
        if panel.asking.quiet or (panel.asking.weighty and above):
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
    label = next(filter(None, tab.jobs.values()), "Working")[:40]
    spinner = ("accent", frames[int(elapsed * 8) % len(frames)])
    return [[], row(screen, spinner, ("plain", f" {label}"), ("dim", f" {clock} · Esc stops"))]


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
