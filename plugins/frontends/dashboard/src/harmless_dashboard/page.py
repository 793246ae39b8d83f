"""What the screens have in common: keys, short questions and complaints."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen, Screen
from textual.widgets import Input, Static

from harmless_hookspecs import HarmlessError, SessionSummary, printable

from .library import Library, opening

T = TypeVar("T")

POLL_SECONDS = 1


def bind(actions: dict[str, str]) -> list[BindingType]:
    """Textual finishes a priority binding before it reads the next key. Others can be overtaken."""
    return [Binding(keys, action, priority=True) for keys, action in actions.items()]


def key_hints(*hints: str) -> Text:
    pairs = (hint.split(" ", 1) for hint in hints)
    return Text("  ").join(Text.assemble((key, "bold"), (f" {does}", "dim")) for key, does in pairs)


class Confirm(ModalScreen[bool]):
    BINDINGS = bind({"y,Y": "dismiss(True)", "n,N,escape,q": "dismiss(False)"})

    def __init__(self, question: str, remark: str) -> None:
        super().__init__()
        self._question, self._remark = question, remark

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog"):
            yield Static(Text.assemble((self._question, "bold"), f"\n{self._remark}\n"))
            yield Static(key_hints("y yes", "n no"))


class Rename(ModalScreen[str]):
    BINDINGS = bind({"escape": "dismiss('')"})

    def __init__(self, title: str) -> None:
        super().__init__()
        self._old_title = title

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog"):
            yield Static(Text("Rename the session\n", "bold"))
            yield Input(self._old_title, compact=True)
            yield Static(Text("\n") + key_hints("Enter save", "Esc cancel"))

    def on_mount(self) -> None:
        self.set_focus(self.query_one(Input))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value.strip())


class Page(Screen[None]):
    def __init__(self, library: Library) -> None:
        super().__init__()
        self.library = library

    def complain(self, text: str) -> None:
        self.notify(printable(text), severity="error", markup=False, timeout=8)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except (HarmlessError, OSError) as error:
            self.complain(str(error))

    async def ask(self, dialog: Screen[T], then: Callable[[T], Awaitable[None]]) -> None:
        """Show a dialog, and act on its answer unless that is no or empty."""

        async def answered(answer: T | None) -> None:
            if answer:
                with self.reporting():
                    await then(answer)

        await self.app.push_screen(dialog, answered)

    async def open(self, summary: SessionSummary) -> None:
        async def fork(_: bool) -> None:
            self.app.exit(opening(summary, await self.library.fork(summary)))

        with self.reporting():
            if self.library.is_elsewhere(summary.id):
                why = "This session is open in another process."
                await self.ask(Confirm("Open a fork?", why), fork)
            else:
                self.app.exit(opening(summary, summary.id))
