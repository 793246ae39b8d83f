"""What a turn took, and why it ended early."""

import time
from collections import defaultdict

from rich.text import Text

from harmless_hookspecs import Session, TurnResult, counted
from harmless_plumbing import cost_text, short_count

from .page import Page, literal


class Meter:
    """Runs from the start of a turn."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._spent_before = len(session.spending)
        self._began = self._since = time.monotonic()
        self._phase = ""
        self._seconds: dict[str, float] = defaultdict(float)
        self._first_token: float | None = None

    def enter(self, phase: str) -> None:
        now = time.monotonic()
        self._seconds[self._phase] += now - self._since
        self._phase, self._since = phase, now

    def token(self) -> None:
        if self._first_token is None:
            self._first_token = time.monotonic() - self._began

    def footer(self, page: Page, result: TurnResult, *, verbose: bool) -> list[Text]:
        self.enter("")
        usage, spending = result.usage, self._session.spending[self._spent_before :]
        if not spending:
            return []
        about = "~" * usage.estimated
        cached = f" ({short_count(usage.cache_read)} cached)" * bool(usage.cache_read)
        parts = [
            f"{about}{short_count(usage.input)} in{cached}",
            f"{about}{short_count(usage.output)} out",
            cost_text(spending).replace("≥", page.glyphs.at_least),
            *[counted(result.steps, "step")] * (result.steps > 1),
            _duration(time.monotonic() - self._began) + self._breakdown(verbose),
        ]
        return page.hanging(Text(), literal(page.glyphs.dot.join(parts), "dim"))

    def _breakdown(self, verbose: bool) -> str:
        """Only where it tells something: when more than one thing took a noticeable time."""
        times = {p: s for p, s in self._seconds.items() if p and (verbose or s >= 1)}
        if verbose and self._first_token is not None:
            times = {"first token": self._first_token} | times
        parts = ", ".join(f"{phase} {_duration(seconds)}" for phase, seconds in times.items())
        return f" ({parts})" * (len(times) > 1)


def early_end(page: Page, result: TurnResult) -> list[Text]:
    if result.outcome == "done":
        return []
    mark, style = (page.glyphs.failed, "red") if result.outcome == "failed" else ("!", "")
    text = literal(result.error or result.outcome, style)
    return page.hanging(literal(f"{mark} ", style or "bold yellow"), text)


def _duration(seconds: float) -> str:
    if seconds < 9.95:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m {rest}s" if minutes else f"{rest}s"
