"""The list of all sessions."""

import asyncio
import time
from collections import Counter
from collections.abc import Mapping, Sequence

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.app import ComposeResult
from textual.strip import Strip
from textual.widgets import Input, Static

from harmless_hookspecs import OpenSession, SessionSummary, Spend, counted, one_line
from harmless_plumbing import age_text, cost_text, seconds_since

from .hooks import View
from .library import Library, opening
from .lines import Item, Lines, fit, project_of, title_of
from .page import POLL_SECONDS, Confirm, Page, Rename, bind, key_hints
from .transcript import TranscriptPage
from .views import ViewPage

_DIM, _PLAIN = Style(dim=True), Style()
_STATUS_STYLES = {"working": Style(color="green"), "waiting": Style(color="yellow", bold=True)}
_WIDEST = 140
_REREAD_SECONDS = 15
_KEYS = ("Enter open", "t transcript", "n new", "r rename", "d delete", "/ filter")


class Heading(Item):
    selectable = False
    starts_group = True

    def __init__(self, name: str, count: int) -> None:
        self._name, self._count = name, f"  {counted(count, 'session')}"

    def lines(self, width: int) -> Sequence[Strip]:
        name, room = self._name, max(width - len(self._count), 2)
        if cell_len(name) > room:
            name = fit(name[::-1], room)[::-1]
        named = Segment(name, Style(bold=True, color="cyan"))
        return [Strip([]), Strip([named, Segment(self._count, _DIM)])]


class Row(Item):
    def __init__(self, summary: SessionSummary, status: str, model_width: int) -> None:
        self.summary, self._status, self._model_width = summary, status, model_width

    def lines(self, width: int) -> Sequence[Strip]:
        summary, width = self.summary, min(width, _WIDEST)
        after = ""
        if width >= 70:
            after += "  " + fit(one_line(summary.model or ""), min(self._model_width, width // 3))
        if width >= 40:
            after += f" {_age(summary.updated_at):>4} {_cost(summary):>8}"
        status = Segment(f" {self._status:8}", _STATUS_STYLES.get(self._status, _PLAIN))
        title = Segment(fit(title_of(summary), width - cell_len(after) - 10), _PLAIN)
        return [Strip([status, title, Segment(after, _DIM)])]


def arrange(
    summaries: Sequence[SessionSummary], statuses: Mapping[str, str], words: str, first: str
) -> list[Item]:
    """Group those that match all the words, with the project `first` at the top."""
    wanted = words.casefold().split()
    model_width = max((len(summary.model or "") for summary in summaries), default=0)
    groups: dict[str, list[Row]] = {first: []}
    for summary in summaries:
        status = statuses.get(summary.id, "")
        place = summary.cwd if summary.has_project else "chats"
        about = f"{summary.title} {place} {summary.model or ''} {status}".casefold()
        if all(word in about or (word[3:] and summary.id.startswith(word)) for word in wanted):
            groups.setdefault(summary.cwd, []).append(Row(summary, status, model_width))
    return [
        item
        for rows in filter(None, groups.values())
        for item in (Heading(project_of(rows[0].summary), len(rows)), *rows)
    ]


def _age(stamp: str) -> str:
    return "" if (seconds := seconds_since(stamp)) is None else age_text(seconds, suffix="")


def _cost(summary: SessionSummary) -> str:
    return "$?" if summary.usage.cost is None else cost_text([Spend(summary.usage, "")])


class SessionsPage(Page):
    AUTO_FOCUS = "Lines"
    BINDINGS = bind(
        {
            "enter": "open",
            "t,right": "transcript",
            "n": "new",
            "r": "rename",
            "d,delete": "delete",
            "v": "views",
            "slash": "filter",
            "down,enter": "leave_filter",
            "escape": "escape",
            "q": "app.quit",
        }
    )

    def __init__(self, library: Library, start: SessionSummary | None) -> None:
        super().__init__(library)
        self._start = start
        self._summaries: list[SessionSummary] = []
        self._statuses: Mapping[str, str] = {}
        self._read_at = 0.0
        self._words = ""
        self._heading = Static(classes="bar")
        self._filter = Input(placeholder="Filter by title, project, model or status", compact=True)
        self._list = Lines(self._why_empty)
        self._keys = Static(classes="keys")
        self._views: list[View] = []

    def compose(self) -> ComposeResult:
        self._filter.display = False
        yield from (self._heading, self._filter, self._list, self._keys)

    async def on_mount(self) -> None:
        self._views = list((await self.library.views()).values())
        more = [f"v {one_line(view.name)}" for view in self._views[:1]]
        self._keys.update(key_hints(*_KEYS, *more, "q quit"))
        await self._reread()
        self.set_focus(self._list)
        self.set_interval(POLL_SECONDS, self._poll)

    @property
    def _selected(self) -> SessionSummary | None:
        return row.summary if isinstance(row := self._list.current, Row) else None

    async def _poll(self) -> None:
        stale = time.monotonic() - self._read_at > _REREAD_SECONDS
        if self.is_active and (stale or self.library.statuses() != self._statuses):
            await self._reread()

    async def _reread(self) -> None:
        self._statuses = self.library.statuses()
        self._summaries = await self.library.summaries()
        self._read_at = time.monotonic()
        self._show(self._selected or self._start, self._list.cursor[0])

    def _show(self, keep: SessionSummary | None, otherwise: int) -> None:
        first = self._start.cwd if self._start else str(self.library.home.project)
        items = arrange(self._summaries, self._statuses, self._words, first)
        rows = {item.summary.id: n for n, item in enumerate(items) if isinstance(item, Row)}
        self._list.show(items, (rows.get(keep.id if keep else "", otherwise), 0))
        counts = Counter(self._statuses.get(summary.id) for summary in self._summaries)
        total = counted(len(self._summaries), "session")
        facts = [f"{len(rows):,} of {total}" if self._words.strip() else total]
        facts += [f"{counts[s]} {s}" for s in ("waiting", "working", "idle") if counts[s]]
        self._heading.update(Text.assemble(("Harmless  ", "bold"), " · ".join(facts)))

    def _why_empty(self) -> str:
        if self._summaries:
            return "No session matches. Esc clears the filter."
        return "There are no sessions yet. Press n to start one."

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self.focused is self._filter:
            return action in ("leave_filter", "escape")
        return action != "leave_filter"

    def action_filter(self) -> None:
        self._filter.display = True
        self.set_focus(self._filter)

    async def action_leave_filter(self) -> None:
        # The next key must act on what was typed, some of which may still be on its way.
        typed = asyncio.Event()
        if self._filter.call_later(typed.set):
            await typed.wait()
        self.on_input_changed()
        self.set_focus(self._list)
        self._filter.display = bool(self._filter.value)

    async def action_escape(self) -> None:
        if not self._filter.display:
            self.app.exit()
            return
        self._filter.call_later(self._filter.clear)
        await self.action_leave_filter()

    def on_input_changed(self) -> None:
        if self._filter.value != self._words:
            self._words = self._filter.value
            self._show(None if self._words else self._selected, 0)

    async def action_open(self) -> None:
        if summary := self._selected:
            await self.open(summary)

    def action_new(self) -> None:
        with self.reporting():
            self.app.exit(opening(self._selected, None) if self._selected else OpenSession())

    async def action_transcript(self) -> None:
        if summary := self._selected:
            page = TranscriptPage(self.library, summary)
            await self.app.push_screen(page, lambda _: self._reread())

    async def action_views(self) -> None:
        if self._views:
            await self.app.push_screen(ViewPage(self.library, self._views))

    async def action_rename(self) -> None:
        if not (summary := self._selected):
            return

        async def rename(title: str) -> None:
            self.library.rename(summary, title)
            await self._reread()

        await self.ask(Rename(one_line(summary.title)), rename)

    async def action_delete(self) -> None:
        if not (summary := self._selected):
            return

        async def delete(_: bool) -> None:
            self.library.home.delete_session(summary.id)
            await self._reread()

        if self.library.live(summary.id) or self.library.is_elsewhere(summary.id):
            self.complain("This session is open. Close it before you delete it.")
        else:
            question = f"Delete “{title_of(summary)}”?"
            await self.ask(Confirm(question, "This cannot be undone."), delete)
