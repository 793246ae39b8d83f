"""One session's transcript."""

from rich.text import Text
from textual.app import ComposeResult
from textual.widgets import Static

from harmless_hookspecs import SessionSummary, counted, one_line

from .entries import Entry, Fold, entries_of
from .library import History, Library, opening
from .lines import END, Lines, fit, title_of
from .page import POLL_SECONDS, Confirm, Page, bind, key_hints

_KEYS = ("Tab fold", "S-Tab all", "[] turn", "w rewind", "E edit", "f fork", "Enter open", "q back")


class TranscriptPage(Page):
    BINDINGS = bind(
        {
            "tab": "fold(None)",
            "right": "fold(True)",
            "left": "fold(False)",
            "shift+tab": "fold_all",
            "w": "rewind(False)",
            "E": "rewind(True)",
            "f": "fork",
            "enter": "open",
            "q,escape": "dismiss",
        }
    )

    def __init__(self, library: Library, summary: SessionSummary) -> None:
        super().__init__(library)
        self._summary = summary
        self._history = History((), ())
        self._entries: list[Entry] = []
        self._status, self._log_size = "", 0
        self._heading = Static(classes="bar")
        self._list = Lines(lambda: "Nothing has been said in this session.")

    def compose(self) -> ComposeResult:
        yield from (self._heading, self._list, Static(key_hints(*_KEYS), classes="keys"))

    async def on_mount(self) -> None:
        await self._reread()
        self.set_focus(self._list)
        self.set_interval(POLL_SECONDS, self._poll)

    async def _poll(self) -> None:
        if self._history.log_size() != self._log_size:
            await self._reread()
        elif self._status != (status := self.library.statuses().get(self._summary.id, "")):
            self._status = status
            self.on_lines_moved()

    async def _reread(self) -> None:
        self._status = self.library.statuses().get(self._summary.id, "")
        # Measured first, so that what is written during the reading is read next time.
        self._log_size = self._history.log_size()
        with self.reporting():
            if (history := await self.library.history(self._summary.id)) != self._history:
                self._show(history)
        self.on_lines_moved()

    def _show(self, history: History) -> None:
        old, new = self._entries, entries_of(history)
        for before, after in zip(old, new, strict=False):
            if isinstance(before, Fold) and isinstance(after, Fold):
                after.is_open = before.is_open
        follows = self._list.is_at_end or self._list.cursor[0] >= len(new)
        self._history, self._entries = history, new
        self._list.show(new, END if follows else self._list.cursor)

    @property
    def _turn_number(self) -> int:
        return entry.turn if isinstance(entry := self._list.current, Entry) else -1

    def on_lines_moved(self) -> None:
        facts = [f"turn {self._turn_number + 1:,} of {len(self._history.turns):,}", self._status]
        after = "  " + " · ".join(filter(None, facts))
        title = fit(title_of(self._summary), self.app.size.width - len(after) - 2).rstrip()
        self._heading.update(Text.assemble((title, "bold"), after))

    def action_fold(self, is_open: bool | None) -> None:
        if isinstance(fold := self._list.current, Fold):
            fold.set_open(not fold.is_open if is_open is None else is_open)
            self._list.go((self._list.cursor[0], 0))
            self._list.reveal()

    def action_fold_all(self) -> None:
        folds = [entry for entry in self._entries if isinstance(entry, Fold)]
        is_open = not all(fold.is_open for fold in folds)
        for fold in folds:
            fold.set_open(is_open)
        self._list.go(self._list.cursor)

    async def action_open(self) -> None:
        await self.open(self._summary)

    async def action_fork(self) -> None:
        later = self._history.turns[self._turn_number + 1 :]
        if self._entries:
            with self.reporting():
                fork = await self.library.fork(self._summary, later[0].id if later else None)
                self.app.exit(opening(self._summary, fork))

    async def action_rewind(self, edit: bool) -> None:
        if self._turn_number < 0:
            return
        summary, dropped = self._summary, self._history.turns[self._turn_number :]
        if self.library.is_elsewhere(summary.id):
            self.complain("This session is open in another process. Press f to fork it.")
            return

        async def rewind(_: bool) -> None:
            await self.library.rewind(summary, dropped[0].id)
            if edit:
                self.app.exit(opening(summary, summary.id, dropped[0].prompt))
            else:
                await self._reread()

        verb = "Edit and resend" if edit else "Rewind to before"
        question = f"{verb} “{fit(one_line(dropped[0].prompt), 100).rstrip()}”?"
        remark = f"This drops {counted(len(dropped), 'turn')}. Files stay as they are."
        await self.ask(Confirm(question, remark), rewind)
