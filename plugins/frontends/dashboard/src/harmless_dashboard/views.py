"""Another plugin's screen: live panels about one subject at a time."""

import asyncio
from collections.abc import Sequence

import msgspec
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Grid
from textual.widgets import Static

from harmless_hookspecs import ConfigError, HarmlessError, did_you_mean, one_line, printable

from .hooks import View
from .library import Library
from .page import POLL_SECONDS, Page, bind, key_hints
from .panels import Panel, PanelBox, share, with_statuses
from .transcript import TranscriptPage

_TWO_COLUMNS = 150


async def find_view(library: Library, reference: str) -> tuple[list[View], str]:
    """The views, with the one that NAME[:SUBJECT] names first, and the subject."""
    name, _, subject = reference.partition(":")
    views = await library.views()
    if name not in views:
        raise ConfigError(f"There is no view {name!r}. The views: {', '.join(views) or 'none'}.")
    if subject and subject not in (known := views[name].subjects()):
        hint = did_you_mean(subject, known) or f" Try `--view {name}`."
        raise ConfigError(f"The view {name} has no {subject!r}.{hint}")
    return [views.pop(name), *views.values()], subject


class ViewPage(Page):
    DEFAULT_CSS = """
    ViewPage > Grid { height: 1fr; grid-gutter: 0 2; }
    ViewPage > .problem { height: auto; padding: 1 1 0 1; }
    """
    BINDINGS = bind(
        {
            "tab": "panel(1)",
            "shift+tab": "panel(-1)",
            "enter": "zoom",
            "t,right": "transcript",
            "right_square_bracket": "subject(1)",
            "left_square_bracket": "subject(-1)",
            "v": "next_view",
            "q,escape": "back",
        }
    )

    def __init__(self, library: Library, views: Sequence[View], subject: str = "") -> None:
        super().__init__(library)
        self._views, self._subject = list(views), subject
        self._subjects: list[str] = []
        self._panels: list[Panel] = []
        self._boxes: list[PanelBox] = []
        self._chosen, self._is_zoomed, self._shown = 0, False, ("", "")
        self._reading = asyncio.Lock()
        self._heading, self._problem = Static(classes="bar"), Static(classes="problem")
        self._grid, self._keys = Grid(), Static(classes="keys")

    def compose(self) -> ComposeResult:
        yield from (self._heading, self._problem, self._grid, self._keys)

    async def on_mount(self) -> None:
        await self._reread()
        self.set_interval(POLL_SECONDS, self._poll)

    async def _poll(self) -> None:
        if self.is_active:
            await self._reread()

    async def _reread(self, *, step: int = 0, turn: bool = False) -> None:
        async with self._reading:
            if turn:
                self._views.append(self._views.pop(0))
            view, panels = self._views[0], []
            try:
                panels = await asyncio.to_thread(self._read, view, step)
                problem = "" if self._subjects else view.empty
            except (HarmlessError, OSError) as error:
                problem = str(error)
            except Exception as error:  # A plugin's bug must not end the sessions behind this.
                problem = f"The view {view.name} failed. {self.library.home.hooks.explain(error)}"
            self._problem.update(Text(printable(problem)))
            self._problem.display = bool(problem)
            statuses = self.library.statuses()
            await self._show([with_statuses(panel, statuses) for panel in panels])

    def _read(self, view: View, step: int) -> list[Panel]:
        subjects = self._subjects = list(view.subjects())
        place = subjects.index(self._subject) if self._subject in subjects else 0
        self._subject = subjects[(place + step) % len(subjects)] if subjects else ""
        return msgspec.convert(view.panels(self._subject), list[Panel]) if subjects else []

    async def _show(self, panels: list[Panel]) -> None:
        shown = self._views[0].name, self._subject
        if shown != self._shown or len(panels) != len(self._boxes):
            self._boxes, self._panels, self._shown = [], [], shown
            await self._grid.remove_children()
            boxes = [PanelBox() for _ in panels]
            await self._grid.mount_all(boxes)
            self._boxes, self._chosen = boxes, min(self._chosen, max(len(boxes) - 1, 0))
            self.set_focus(boxes[self._chosen] if boxes else None)
        self._panels = panels
        self._arrange()

    def _arrange(self) -> None:
        for index, (box, panel) in enumerate(zip(self._boxes, self._panels, strict=True)):
            box.display = index == self._chosen or not self._is_zoomed
            box.fill(panel, wraps=self._is_zoomed and box.display)
        wishes = [1 + max(len(box.items), 1) for box in self._boxes if box.display]
        columns = 2 if self.app.size.width >= _TWO_COLUMNS and len(wishes) > 1 else 1
        rows = [max(wishes[n : n + columns]) + columns - 1 for n in range(0, len(wishes), columns)]
        self._grid.styles.grid_size_columns = columns
        self._grid.styles.grid_rows = [max(n, 1) for n in share(self.app.size.height - 3, rows)]
        self._label()

    def _label(self) -> None:
        heading = [self._views[0].name, self._subject]
        keys = ["Tab panel", f"Enter {'all panels' if self._is_zoomed else 'enlarge'}"]
        keys = [*keys, "t transcript"] if self._boxes else []
        if len(self._subjects) > 1 and self._subject in self._subjects:
            heading.append(f"{self._subjects.index(self._subject) + 1} of {len(self._subjects)}")
            keys.append("] next")
        keys += [f"v {one_line(view.name)}" for view in self._views[1:2]]
        title = one_line(" · ".join(filter(None, heading)))
        self._heading.update(Text.assemble(("Harmless  ", "bold"), title))
        self._keys.update(key_hints(*keys, "q back"))

    def on_resize(self) -> None:
        self._arrange()

    def on_descendant_focus(self) -> None:
        if isinstance(self.focused, PanelBox) and self.focused in self._boxes:
            self._chosen = self._boxes.index(self.focused)

    def action_panel(self, step: int) -> None:
        if self._boxes:
            self._chosen = (self._chosen + step) % len(self._boxes)
            self._arrange()
            self.set_focus(self._boxes[self._chosen])

    def action_zoom(self) -> None:
        self._is_zoomed = not self._is_zoomed and bool(self._boxes)
        self._arrange()

    def action_back(self) -> None:
        if self._is_zoomed:
            self.action_zoom()
        else:
            self.dismiss()

    async def action_subject(self, step: int) -> None:
        await self._reread(step=step)

    async def action_next_view(self) -> None:
        await self._reread(turn=True)

    async def action_transcript(self) -> None:
        row = self._boxes[self._chosen].row if self._boxes else None
        if not (row and row.session):
            self.complain("This line has no Harmless session.")
            return
        with self.reporting():
            stored = await asyncio.to_thread(self.library.home.read_session, row.session)
            await self.app.push_screen(TranscriptPage(self.library, stored.summary))
