"""Asking a person, and recording whether the question reached Slack."""

import asyncio

from harmless_hookspecs import HarmlessError, Harness, Value
from harmless_team import Row, Store, add_history, find_row

from .directory import find_person
from .hooks import Poster
from .questions import open_question, questions_about

_POSTED, _NOT_POSTED, _UNSURE = "Slack was posted", "Slack was not posted", "Slack did not confirm"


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
