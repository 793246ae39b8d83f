"""What wakes a seat. Each piece of news has a key, by which it is told only once."""

import re

from harmless_hookspecs import Value
from harmless_team import (
    Due,
    IdleWatchdog,
    NudgeWatchdog,
    Rig,
    Row,
    due_watchdogs,
    find_row,
    find_workflow,
    launch_order,
)

_RESOLVED = "resolved: "


class News(Value, frozen=True):
    key: str
    text: str
    pointer: str
    """Where to read it, in none of the sender's words."""
    repeats: bool = False


def from_records(rig: Rig, address: str) -> list[News]:
    """Rows to work on, answers to parked ones, and the room's lines that call on the seat."""
    news = []
    for row in (row for row in rig.rows if row.seat == address and row.state in ("open", "held")):
        read = f"Row {row.id} has news. Read `harmless team row read {rig.name} {row.id}`."
        news.append(News(f"row {row.id}", row_in_full(rig, row), read))
        for number, entry in enumerate(row.history, 1):
            if entry.text.startswith(_RESOLVED):
                text = f"Row {row.id} is yours again. The answer: {entry.text[len(_RESOLVED) :]}"
                news.append(News(f"answer {row.id}.{number}", text, read))
    label = address.partition("@")[0].replace("-", "[-.]")
    calling = re.compile(rf"(?<!\w)@{label}(?!-?\w)", re.IGNORECASE)
    read = f"You were called in the room. Read `harmless team room history {rig.name}`."
    for number, line in enumerate(rig.room, 1):
        if line.speaker != address and calling.search(line.text):
            text = f"{line.speaker} says in the room ({line.topic}): {line.text}"
            news.append(News(f"room line {number}", text, read))
    return news


def from_watchdogs(rig: Rig, address: str) -> list[News]:
    """One that concerns the whole rig goes to the seat that is launched first."""
    read = f"A watchdog is due. Read `harmless team watchdog check {rig.name}`."
    return [
        News(
            f"watchdog {due.watchdog.id}",
            due.text,
            read,
            repeats=isinstance(due.watchdog, IdleWatchdog | NudgeWatchdog),
        )
        for due in due_watchdogs(rig)
        if (due.seat or launch_order(rig)[0]) == address and not _nudges_parked_row(rig, due)
    ]


def row_in_full(rig: Rig, row: Row) -> str:
    lines = [f"Row {row.id} is {row.state}, for {row.seat}:", row.body]
    if row.follows:
        before = find_row(rig, row.follows)
        lines.append(f"It follows row {before.id} of {before.seat}.")
        lines += [f"- {entry.text}" for entry in before.history if entry.text.startswith("note:")]
    if len(row.history) > 1:
        lines += ["So far:", *(f"- {entry.text}" for entry in row.history[1:])]
    return "\n".join(lines)


def _nudges_parked_row(rig: Rig, due: Due) -> bool:
    if not isinstance(due.watchdog, NudgeWatchdog):
        return False
    return find_row(rig, find_workflow(rig, due.watchdog.target).row or "").state == "parked"
