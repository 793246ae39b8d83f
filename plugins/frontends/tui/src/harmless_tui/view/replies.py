"""What the model says in one step: reasoning, then text, perhaps after a failed attempt."""

import math
import time

from rich.text import Text

from harmless_hookspecs import Reply, Retrying

from .markdown import Markdown
from .page import Options, Page, literal

_REASONING = "dim italic"


class Stream:
    def __init__(self, page: Page, style: str = "") -> None:
        self._page, self._style = page, style
        self._markdown = Markdown(page)
        self._preview: tuple[int, list[Text]] | None = None

    def feed(self, text: str) -> None:
        self._preview = None
        self._page.add(self, self._styled(self._markdown.feed(text)))

    def finish(self) -> None:
        self._page.add(self, self._styled(self._markdown.finish()))

    def live(self) -> list[Text]:
        if self._preview is None or self._preview[0] != self._page.width:
            self._preview = self._page.width, self._styled(self._markdown.preview())
        rows = self._preview[1]
        return [Text(), *rows] if rows and self._page.starts(self) else rows

    def _styled(self, rows: list[Text]) -> list[Text]:
        if self._style:
            for paragraph in {row.paragraph for row in rows if hasattr(row, "paragraph")}:
                paragraph.text.stylize(self._style)
            for row in rows:
                row.stylize(self._style)
        return rows


class Replies:
    def __init__(self, page: Page, options: Options) -> None:
        self._page, self._options = page, options
        self._stream: Stream | None = None
        self._style = ""
        self._said: list[str] = []
        self._reasoned = False
        self._retry: tuple[int, float] | None = None

    def begin(self) -> None:
        self.flush()
        self._said, self._reasoned, self._retry = [], False, None

    def reason(self, text: str) -> None:
        self._reasoned = True
        if self._options.reasoning:
            self._feed(text, _REASONING)

    def say(self, text: str) -> None:
        self._said.append(text)
        self._feed(text, "")

    def end(self, reply: Reply) -> None:
        """Show whatever of the whole reply did not come as deltas."""
        said = "".join(self._said)
        if reply.reasoning and not (self._reasoned or said):
            self.reason(reply.reasoning)
        if not reply.text.startswith(said) and reply.text.strip() != said.strip():
            self.flush()
            self._feed(reply.text, "")
        elif rest := reply.text[len(said) :] * reply.text.startswith(said):
            self._feed(rest, "")
        self.begin()

    def retry(self, event: Retrying) -> str:
        """Returns what to tell the user."""
        discarded = " The reply above was cut off, and starts again." * bool(self._said)
        self.begin()
        self._retry = event.attempt, time.monotonic() + event.delay
        return event.reason + discarded

    def drop(self) -> str:
        """Forget what is half shown, and return all that the unfinished reply has said."""
        said, self._said, self._stream = "".join(self._said), [], None
        return said

    def flush(self) -> None:
        stream, self._stream = self._stream, None
        if stream:
            stream.finish()

    def live(self) -> list[Text]:
        if self._retry:
            attempt, due = self._retry
            seconds = max(math.ceil(due - time.monotonic()), 0)
            return [literal(f"  Retry {attempt} in {seconds}s", "dim")]
        if self._stream:
            return self._stream.live()
        thinking = self._reasoned and not self._said
        return [Text(), literal(f"Thinking{self._page.glyphs.more}", _REASONING)] * thinking

    def _feed(self, text: str, style: str) -> None:
        if style != self._style:
            self.flush()
        if self._stream is None:
            self._stream, self._style = Stream(self._page, style), style
        self._stream.feed(text)
