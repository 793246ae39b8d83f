"""Taking a parked row's question to a person: one of the rig's people, and whoever is attached."""

import asyncio

from harmless_hookspecs import HarmlessError, Question
from harmless_people import answer_row, ask_person, list_people, questions_about
from harmless_team import Rig, Row, find_row, resolve_row

from . import questions
from .folder import PAUSE
from .member import SharedState


class Parked:
    def __init__(self, shared: SharedState) -> None:
        self._shared = shared
        self._jobs: dict[tuple[str, int], asyncio.Task[None]] = {}
        self._under_way: set[str] = set()

    def tend(self) -> bool:
        """True while a question is on its way, or before a person."""
        rows = {_parking(row): row for row in self._shared.rig.rows if row.asks_a_person}
        for key in self._jobs.keys() - rows.keys():
            self._jobs.pop(key).cancel()
        for key in rows.keys() - self._jobs.keys():
            self._under_way.add(rows[key].id)
            self._jobs[key] = asyncio.create_task(self._pursue(rows[key]))
        return any(row.id in self._under_way for row in rows.values())

    async def stop(self) -> None:
        for job in self._jobs.values():
            job.cancel()
        await asyncio.gather(*self._jobs.values(), return_exceptions=True)

    async def _pursue(self, row: Row) -> None:
        folder, seat = self._shared.folder, row.seat.partition("@")[0]
        resolve = f'harmless team row resolve {folder.rig} {row.id} "..."'
        resolve = self._shared.harness.hint(resolve)
        folder.say(seat, f"Row {row.id} asks: {row.summary}\nSee {row.evidence}\nAnswer: {resolve}")
        try:
            await self._post(row)
        except HarmlessError as error:
            folder.say("crew", f"Nobody was asked about row {row.id}. {error}")
        while True:
            if folder.attended:
                self._under_way.add(row.id)
                await self._ask_attached(row, seat)
            self._under_way.discard(row.id)
            # Whoever passed it over is not asked again, but the next to attach is.
            for state in (True, False):
                while folder.attended is state:
                    await asyncio.sleep(PAUSE)

    async def _post(self, row: Row) -> None:
        shared, rig = self._shared, self._shared.folder.rig
        people = (person.name for person in list_people(shared.store, rig))
        if name := shared.settings.person or next(people, None):
            question = f"{row.summary}\n\nSee {row.evidence}"
            asked = await ask_person(shared.harness, rig, name, question, about=row.id)
            shared.folder.say("crew", f"Asked {name}, in row {asked.row.id}. {asked.receipt}")

    async def _ask_attached(self, row: Row, seat: str) -> None:
        shared = self._shared
        text = f"{row.summary} (row {row.id}; an empty answer leaves it parked)"
        answer = await questions.ask(shared.folder, seat, Question(text, (), f"See {row.evidence}"))
        if decision := shared.harness.scrub(answer.text.strip()):
            try:
                shared.store.change(shared.folder.rig, _resolve, row, decision)
            except HarmlessError as error:
                shared.folder.say("crew", f"The answer to row {row.id} was not recorded. {error}")


def _parking(row: Row) -> tuple[str, int]:
    """It differs each time that a row is parked."""
    return row.id, sum(entry.text.startswith("parked:") for entry in row.history)


def _resolve(rig: Rig, row: Row, decision: str) -> Rig:
    if _parking(find_row(rig, row.id)) != _parking(row):
        raise HarmlessError("The row now asks something else.")
    asked = (each for each in questions_about(rig, row.id) if each.state != "closed")
    if question := next(asked, None):
        return answer_row(rig, question.id, decision)
    return resolve_row(rig, row.id, decision)
