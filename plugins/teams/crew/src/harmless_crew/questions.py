"""Questions from a crew's process to a person who is attached from any other."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from harmless_core import write_private
from harmless_hookspecs import NOBODY, Answer, Approval, Question, Value, replace, to_json
from harmless_team import read_record

from .folder import PAUSE, Folder


class _Asked(Value, frozen=True):
    question: Question
    version: int = 1


async def ask(folder: Folder, seat: str, question: Question) -> Answer:
    """With nobody attached, or once they leave, the answer is no."""
    if question.secret or not folder.attended:  # An answer passes through a file.
        return NOBODY
    asked = folder.questions / f"{time.time_ns():020}-{os.urandom(4).hex()}.question"
    answered = asked.with_suffix(".answer")
    write_private(asked, to_json(_Asked(_relayed(seat, question))).encode())
    try:
        while not answered.exists():
            if not folder.attended:
                return NOBODY
            await asyncio.sleep(PAUSE)
        return read_record(answered, Answer)
    finally:
        asked.unlink(missing_ok=True)
        answered.unlink(missing_ok=True)


def _relayed(seat: str, question: Question) -> Question:
    """A plain question, since the attached session must not judge the call as one of its own."""
    plain = Question(*(getattr(question, name) for name in Question.__struct_fields__))
    if isinstance(question, Approval):
        # A frontend takes only a deliberate yes for what is for a person only.
        arguments = to_json(question.call.arguments, indent=2)
        plain = replace(plain, person_only=True, detail=question.detail or arguments)
    return replace(plain, text=f"{seat}: {question.text}")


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
