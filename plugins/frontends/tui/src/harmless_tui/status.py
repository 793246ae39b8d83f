"""The facts on the status line, and which of them fit."""

import asyncio
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from harmless_hookspecs import (
    HarmlessError,
    Model,
    Session,
    Spend,
    background_jobs,
    counted,
    one_line,
    printable,
    shown_mode,
)
from harmless_plumbing import context_used, cost_text, git_branch, short_count

SEPARATOR = " · "
_UNGUARDED = ("always-approve", "auto")
_MOST_ROWS, _LONGEST_ROW = 4, 5000
_COLOUR = r"(\x1b\[[0-9;]{0,60}m)"
_OTHER_CODES = r"\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b[\[(][0-?]*[@-~]|\n"


class Item(NamedTuple):
    text: str
    rank: int
    """The lowest goes first when there is no room."""
    style: str = "dim"
    short: str = ""


class Status:
    def __init__(self, session: Session) -> None:
        self.model: Model | None = None
        self.problem: HarmlessError | None = None
        """Why there is no model."""
        self.rows: list[str] = []
        """Their only control codes are colours."""
        self._session = session
        self._figures: list[Item] = []
        self._extras: list[Item] = []
        self._measuring = asyncio.Lock()

    async def measure(self) -> None:
        """This may ask a server about the model, so it is done only when something has changed."""
        async with self._measuring:
            try:
                self.model, self.problem = await self._session.model(), None
                used, window = await context_used(self._session)
            except HarmlessError as error:
                self.model, self.problem, used, window = None, error, 0, None
            self._figures = [*_context(used, window), *_cost(self._session.spending)]

    async def poll(self) -> bool:
        """Ask the plugins for their items, and say whether these have changed."""
        session, before = self._session, (self._extras, self.rows)
        added = await session.harness.hooks.collect("status_rows", session=session)
        self.rows = [_coloured(str(row)) for rows in added for row in rows][:_MOST_ROWS]
        answers = await session.harness.hooks.collect("status_items", session=session)
        lists = ([answer] if isinstance(answer, str) else answer for answer in answers)
        self._extras = [Item(one_line(str(text)), 2) for texts in lists for text in texts if text]
        if jobs := sum(job.running for job in background_jobs(session)):
            self._extras.append(
                Item(f"{counted(jobs, 'job')} (/tasks)", 5, short=counted(jobs, "job"))
            )
        if session.harness.has_project:
            self._extras.append(_place(session))
        return (self._extras, self.rows) != before

    def items(self) -> list[Item]:
        session, items = self._session, []
        if self.model:
            items.append(Item(one_line(str(self.model)), 7, short=one_line(self.model.name)))
        elif self.problem:
            items.append(Item("no model: /setup", 7, "warning"))
        if effort := session.effort or (self.model and self.model.info.default_effort):
            items.append(Item(effort, 3))
        if session.harness.has_project and (shown := shown_mode(session)):
            mode = one_line(shown.name)
            style = "dim" if mode == "ask" else "warning" if mode in _UNGUARDED else "accent"
            # One item, so that a narrow screen never shows the mode without what widens it.
            if grants := shown.grants:
                text, short = one_line(", ".join(grants)), counted(len(grants), "grant")
                items.append(Item(f"{mode} + {text}", 8, "warning", f"{mode} + {short}"))
            else:
                items.append(Item(mode, 8, style))
        return [*items, *self._figures, *self._extras]


def _coloured(row: str) -> str:
    parts = re.split(_COLOUR, row[:_LONGEST_ROW].expandtabs())
    parts[::2] = [printable(re.sub(_OTHER_CODES, "", text)) for text in parts[::2]]
    return "".join(parts)


def _context(used: int, window: int | None) -> list[Item]:
    if not used:
        return []
    if not window:
        return [Item(f"context {short_count(used)}", 5, short=short_count(used))]
    share = f"{used / window:.0%}"
    style = "warning" if used > 0.8 * window else "dim"
    return [Item(f"{share} of {short_count(window)}", 6, style, share)]


def _place(session: Session) -> Item:
    folder, branch = one_line(session.cwd.name or "/", 30), one_line(git_branch(session.cwd), 40)
    return Item(
        f"{folder} ({branch})" if branch else folder, 3, short=one_line(branch or folder, 20)
    )


def _cost(spending: Sequence[Spend]) -> list[Item]:
    return [Item(cost_text(spending), 4)] if spending else []


def fitted(items: Sequence[Item], columns: int, width: Callable[[str], int]) -> list[Item]:
    """Drop the hints, then shorten, then drop the rest by rank, until one line holds them."""

    def fits() -> bool:
        return width(SEPARATOR.join(item.text for item in kept)) <= columns

    kept = list(items)
    if not fits():
        kept = [item for item in kept if item.rank]
    for place, item in sorted(enumerate(kept), key=lambda pair: pair[1].rank):
        if not fits():
            kept[place] = item._replace(text=item.short or item.text)
    while len(kept) > 1 and not fits():
        kept.remove(min(reversed(kept), key=lambda item: item.rank))
    return kept
