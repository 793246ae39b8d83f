"""A crew's questions and its log, for a person who is attached from any other process."""

import asyncio
import os
import sys
import termios
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from harmless_core import spelt_out, write_private
from harmless_hookspecs import (
    NOBODY,
    Answer,
    Approval,
    CommandContext,
    HarmlessError,
    PlanReview,
    Question,
    Session,
    Value,
    replace,
    to_json,
)
from harmless_people import answer_row, ask_person, list_people, questions_about
from harmless_team import Rig, Row, find_row, read_record, resolve_row

from .folder import PAUSE, Folder
from .member import SharedState


class _Asked(Value, frozen=True):
    question: Question | PlanReview
    version: int = 1


async def relay(folder: Folder, seat: str, session: Session, question: Question) -> Answer:
    """The answerer of a seat's session and its children."""
    if session.parent:
        seat += f" [{session.title or session.id[:8]}]"
    # Never as an approval, since the attached session must not judge the call as one of its own.
    if isinstance(question, Approval):
        question = spelt_out(question, session.cwd, session.harness.scrub)
    elif type(question) is not PlanReview:
        question = Question(*(getattr(question, name) for name in Question.__struct_fields__))
    return await ask(folder, seat, question)


async def ask(folder: Folder, seat: str, question: Question) -> Answer:
    """With nobody attached, or once they leave, the answer is no."""
    if question.secret or not folder.attended:  # An answer passes through a file.
        return NOBODY
    asked = folder.questions / f"{time.time_ns():020}-{os.urandom(4).hex()}.question"
    answered = asked.with_suffix(".answer")
    labelled = replace(question, text=f"{seat}: {question.text}")
    write_private(asked, to_json(_Asked(labelled)).encode())
    try:
        while not answered.exists():
            if not folder.attended:
                return NOBODY
            await asyncio.sleep(PAUSE)
        return read_record(answered, Answer)
    finally:
        asked.unlink(missing_ok=True)
        answered.unlink(missing_ok=True)


async def answer_all(folder: Folder, ask_person: Callable[[Question], Awaitable[Answer]]) -> None:
    """Put each question to the person, oldest first, until cancelled."""
    while True:
        for asked in sorted(folder.questions.glob("*.question")):
            if not asked.with_suffix(".answer").exists():
                await _answer(asked, ask_person)
        await asyncio.sleep(PAUSE)


async def _answer(asked: Path, ask_person: Callable[[Question], Awaitable[Answer]]) -> None:
    try:
        question = read_record(asked, _Asked).question
    except FileNotFoundError:
        return
    asking = asyncio.ensure_future(ask_person(question))
    try:
        while asked.exists() and not asking.done():
            await asyncio.wait([asking], timeout=PAUSE)
        if asked.exists():
            write_private(asked.with_suffix(".answer"), to_json(asking.result()).encode())
    finally:
        asking.cancel()
        await asyncio.wait([asking])


@asynccontextmanager
async def attending(
    context: CommandContext, folder: Folder, *, earlier: int = 0
) -> AsyncIterator[None]:
    """Show the log, from `earlier` lines back, and answer if a person is here to do so."""
    async with AsyncExitStack() as stack:
        tail = _Tail(context, folder, earlier)
        stack.callback(tail.show)
        jobs = [asyncio.create_task(tail.follow())]
        if context.terminal or context.session:
            if await stack.enter_async_context(folder.holding("attended")):
                jobs.append(asyncio.create_task(answer_all(folder, tail.ask)))
            else:
                context.print("Someone else is attached, and gets the crew's questions.")
        try:
            yield
        finally:
            for job in jobs:
                job.cancel()
            await asyncio.gather(*jobs, return_exceptions=True)


class _Tail:
    def __init__(self, context: CommandContext, folder: Folder, earlier: int) -> None:
        self._context, self._log = context, folder.log
        self._asking = False
        lines = self._log.read_bytes().splitlines(keepends=True) if self._log.exists() else []
        self._position = sum(map(len, lines[: max(len(lines) - earlier, 0)]))

    async def follow(self) -> None:
        while True:
            if not self._asking:  # Or the question would scroll away.
                self.show()
            await asyncio.sleep(PAUSE)

    async def ask(self, question: Question) -> Answer:
        self.show()
        self._asking = True
        if self._context.in_shell and sys.stdin.isatty():
            termios.tcflush(sys.stdin, termios.TCIFLUSH)  # Earlier keys were not meant for it.
        try:
            return await self._context.ask(question)
        finally:
            self._asking = False

    def show(self) -> None:
        if not self._log.exists():
            return
        with self._log.open("rb") as log:
            log.seek(self._position)
            whole, end, _ = log.read().rpartition(b"\n")
        self._position += len(whole + end)
        if whole:
            self._context.print(whole.decode(errors="replace"))


class Parked:
    """Takes a parked row's question to one of the rig's people, and to whoever is attached."""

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
        answer = await ask(shared.folder, seat, Question(text, (), f"See {row.evidence}"))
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
