"""The Textual application."""

import os
from collections.abc import Sequence

from textual.app import App
from textual.driver import Driver
from textual.drivers.linux_driver import LinuxDriver

from harmless_hookspecs import Harness, OpenSession, Session, SessionSummary

from .hooks import View
from .library import Library, summary_of
from .page import bind
from .sessions import SessionsPage
from .transcript import TranscriptPage
from .views import ViewPage


class _Driver(LinuxDriver):
    def _get_terminal_size(self) -> tuple[int, int]:
        """Textual measures stdout, which the kernel has pointed at its log."""
        columns, rows = os.get_terminal_size(self.fileno)
        return columns or 80, rows or 24


class Dashboard(App[OpenSession]):
    ENABLE_COMMAND_PALETTE = False
    BINDINGS = bind({"ctrl+c": "quit", "ctrl+z": "suspend_process"})
    CSS = """
    .bar, .keys { height: 1; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }
    .keys { margin-top: 1; }
    SessionsPage > Input { margin: 0 1; }
    ModalScreen { align: center middle; }
    .dialog { width: 74; max-width: 100%; height: auto; padding: 0 1; border: round ansi_yellow; }
    Toast { border: round ansi_red; padding: 0 1; width: 64; max-width: 90%; }
    """

    def __init__(
        self,
        harnesses: Sequence[Harness],
        session: Session | SessionSummary | None = None,
        *,
        transcript: bool = False,
        view: tuple[Sequence[View], str] | None = None,
    ) -> None:
        super().__init__()
        self._view = view
        self.theme = "ansi-dark"
        self._library, self._only_transcript = Library(harnesses), transcript
        self._start = session if isinstance(session, SessionSummary | None) else summary_of(session)

    def get_driver_class(self) -> type[Driver]:
        return _Driver

    def on_mount(self) -> None:
        if self._view:
            self.push_screen(ViewPage(self._library, *self._view), lambda _: self.exit())
        elif self._start and self._only_transcript:
            self.push_screen(TranscriptPage(self._library, self._start), lambda _: self.exit())
        else:
            self.push_screen(SessionsPage(self._library, self._start))
