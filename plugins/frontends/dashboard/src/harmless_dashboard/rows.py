"""The rows of the list of sessions."""

from collections.abc import Mapping, Sequence

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from harmless_hookspecs import SessionSummary, Spend, counted, one_line
from harmless_plumbing import age_text, cost_text, seconds_since

from .lines import Item
from .text import fit, project_of, title_of

_DIM, _PLAIN = Style(dim=True), Style()
_STATUS_STYLES = {"working": Style(color="green"), "waiting": Style(color="yellow", bold=True)}
_WIDEST = 140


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
