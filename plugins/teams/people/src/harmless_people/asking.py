"""Asking a person. A question is a row at their address, which records whether it reached Slack."""

import asyncio
from itertools import takewhile

from harmless_hookspecs import HarmlessError, Harness, Value
from harmless_team import (
    Rig,
    Row,
    Store,
    TeamError,
    add_history,
    add_row,
    check_text,
    claim_row,
    close_row,
    find_row,
    resolve_row,
)

from .directory import find_person, is_a_persons
from .hooks import Poster

_POSTED, _NOT_POSTED, _UNSURE = "Slack was posted", "Slack was not posted", "Slack did not confirm"
_ASKED_IN = "asked in row "


class Asked(Value, frozen=True):
    row: Row
    receipt: str
    posted: bool


async def ask_person(
    harness: Harness, rig: str, name: str, question: str, *, about: str = ""
) -> Asked:
    """Open a row for the question, post it, and record the receipt, whatever Slack says.

    `about` is a parked row that waits for the answer. It asks a person once for each parking.
    """
    store = Store(harness.data_dir)
    person = find_person(store, rig, name)
    question = without_secrets(harness, question)
    # The row comes first, so that nobody is asked a question that has no record.
    team = await asyncio.to_thread(
        store.change, rig, open_question, person.address, question, about
    )
    rows = questions_about(team, about) if about else team.rows[-1:]
    row = next(each for each in rows if each.seat == person.address)
    if not (receipt := _receipt_in(row)):
        answer = harness.hint(f'harmless person answer {rig} {row.id} "..."')
        text = f"{person.name}, the team {rig} asks:\n\n{row.body}\n\nTo answer, run: {answer}"
        receipt = await _post(harness, person.channel, text)
        team = await asyncio.to_thread(store.change, rig, add_history, row.id, receipt)
    return Asked(find_row(team, row.id), receipt, receipt.startswith(_POSTED))


def without_secrets(harness: Harness, text: str) -> str:
    _poster(harness)
    return harness.scrub(text)


def has_sender(harness: Harness) -> bool:
    return bool((poster := _poster(harness)) and poster.ready)


def _receipt_in(row: Row) -> str:
    texts = (entry.text for entry in row.history)
    return next((text for text in texts if text.startswith((_POSTED, _NOT_POSTED, _UNSURE))), "")


def _poster(harness: Harness) -> Poster | None:
    try:
        return next(iter(harness.hooks.at_once("find_poster", {"harness": harness}, object)), None)
    except HarmlessError:  # This plugin is disabled, and another uses it as a library.
        return None


async def _post(harness: Harness, channel: str, text: str) -> str:
    if not (poster := _poster(harness)):
        return f"{_NOT_POSTED}: that needs the plugins people and slack."
    try:
        confirmed, receipt = await poster.post(channel, text)
    except HarmlessError as error:
        return f"{_NOT_POSTED}: {error}"
    return f"{_POSTED if confirmed else _UNSURE}: {receipt}"


def open_question(rig: Rig, address: str, question: str, about: str = "") -> Rig:
    """The new row is the last, unless the parked row `about` has put it to them already."""
    if about:
        if find_row(rig, about).state != "parked":
            raise TeamError(f"Row {about} is not parked, so it waits for no answer. Park it first.")
        if any(row.seat == address for row in questions_about(rig, about)):
            return rig
    rig = add_row(rig, address, question, follows=about)
    row_id = rig.rows[-1].id
    rig = add_history(rig, row_id, f"asked {address}")
    return add_history(rig, about, _ASKED_IN + row_id) if about else rig


def questions_about(rig: Rig, row_id: str) -> list[Row]:
    """Those that were asked since a row was last parked. A row that is not parked has none."""
    row = find_row(rig, row_id)
    texts = (entry.text for entry in reversed(row.history) if row.state == "parked")
    since = set(takewhile(lambda text: not text.startswith("parked:"), texts))
    return [each for each in rig.rows if _ASKED_IN + each.id in since]


def answer_row(rig: Rig, row_id: str, answer: str) -> Rig:
    """Close a question with its answer, and resolve the row that is still parked on it."""
    row = find_row(rig, row_id)
    if not is_a_persons(rig.name, row.seat):
        raise TeamError(f"Row {row.id} is a seat's. Use `harmless team row resolve` for that.")
    if row.state == "closed":
        raise TeamError(f"Row {row.id} is closed, so it takes no answer. Ask again if need be.")
    check_text(answer, "answer")
    if row.follows and row in questions_about(rig, row.follows):
        rig = resolve_row(rig, row.follows, answer)
    if row.state == "open":
        rig = claim_row(rig, row.id)
    return close_row(add_history(rig, row.id, f"answer: {answer}"), row.id, "no-follow-on")
