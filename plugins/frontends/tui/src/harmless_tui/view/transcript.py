"""A session as lines for the scrollback. It loads what draws them when there is first a need."""

from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING

from harmless_hookspecs import Answer, Attended, Event, ModelChanged, Question, Reply, Session

from .options import Options

if TYPE_CHECKING:
    from .renderer import Renderer


def warm() -> None:
    """Load what the first reply needs. Any thread may call it."""
    for module in (".renderer", ".stream"):
        import_module(module, __package__)


class Transcript:
    """`write` takes finished lines, each once. `width` gives the columns now."""

    def __init__(
        self,
        session: Session,
        write: Callable[[str], None],
        width: Callable[[], int],
        *,
        colour: bool,
        ascii_only: bool,
    ) -> None:
        self.options = Options()
        self._session, self._write, self._width = session, write, width
        self._colour, self._ascii_only = colour, ascii_only

    def hear(self, session: Session, event: Event) -> None:
        """A listener for `session.subscribe`."""
        if not isinstance(event, Attended | ModelChanged):
            self._renderer.hear(session, event)

    def live(self, height: int) -> list[str]:
        """The last rows of what is not finished."""
        return self._renderer.live(height) if self._loaded else []

    def flush(self) -> None:
        """Write what is not finished, as it stands."""
        if self._loaded:
            self._renderer.flush()

    def replay(self, last_turns: int = 10) -> None:
        """Write the end of the history again, with any reply that is on its way."""
        if self._session.transcript:
            self._renderer.replay(last_turns)

    def question(self, question: Question) -> None:
        self._renderer.question(question)

    def answered(self, question: Question, answer: Answer) -> None:
        self._renderer.answered(question, answer)

    def document(self, markdown: str) -> None:
        self._renderer.document(markdown)

    def last_reply(self) -> str:
        """The source text of the model's last words."""
        said = (m.text for m in reversed(self._session.transcript) if isinstance(m, Reply))
        return next(filter(str.strip, said), "")

    @property
    def _loaded(self) -> bool:
        return "_renderer" in vars(self)

    @cached_property
    def _renderer(self) -> "Renderer":
        from .page import Page  # noqa: PLC0415
        from .renderer import Renderer  # noqa: PLC0415

        page = Page(self._write, self._width, colour=self._colour, ascii_only=self._ascii_only)
        return Renderer(self._session, page, self.options)
