"""Holding a one-shot turn open for work that the model is waiting for.

Only the model knows a build from a watcher, so it is asked once whenever the work takes a while.
"""

import asyncio
import re
from contextlib import suppress
from typing import TYPE_CHECKING

from harmless_hookspecs import LimitReached, Note, Notice, PendingWork, Reply, is_one_shot

from ..config.core import CoreSettings

if TYPE_CHECKING:
    from ..sessions.session import Session

# The seconds before the question. A wrong guess from the reply's words costs only that question.
PATIENCE, PATIENCE_IF_EXPECTANT = 10.0, 60.0
_EXPECTANT = (
    r"(?i)\b(?:a?wait|watching|monitoring|once|until|when it|as soon as|in progress"
    r"|I(?:.ll| will))"
)
_SAYS_IT_WAITS = (
    r"(?im)(?:^\W*|[.,;] |\bI(?:.m|.ll| am| will)? |let(?:.s| me) )(?:now |still |just )?a?wait"
)
_WAIT, _DONE = r"(?i)\W*wait\b", r"(?i)\W*done\b"
_ONE_WORD = r"(?i)\W*(?:done|wait)\W*"


class Waiting:
    def __init__(self, session: "Session") -> None:
        self._session = session
        self._news = asyncio.Event()
        self._question: Reply | None = None
        """The reply that the model was asked about, until it has answered."""
        self._asked_at = 0
        self._asked: set[str] = set()
        self._dismissed: set[str] = set()

    def stir(self) -> None:
        self._news.set()

    def meant(self, reply: Reply, steps: int) -> Reply:
        """A bare answer to the question does not replace the model's last words."""
        # After further steps its words are a new reply, unless they are the very ones asked for.
        if steps > self._asked_at + 1 and not re.match(r"\W*(?:DONE|WAIT)\b", reply.text):
            self._question = None
        return self._question if self._question and re.fullmatch(_ONE_WORD, reply.text) else reply

    async def hold(self, reply: Reply, steps: int) -> None:
        """Return once the mailbox wants a reply, or nothing is left to wait for."""
        earlier, self._question = self._question, None
        if self._session.mailbox.wants_reply or not (work := self._pending()):
            return
        if earlier and self._asked.issuperset(each.name for each in work):
            await self._follow_answer(work, earlier, reply, steps)
            return
        stays = all(each.expected == "stays" for each in work)
        expectant = bool(re.search(_EXPECTANT, reply.text))
        if stays and not expectant:
            return
        patience = PATIENCE_IF_EXPECTANT if expectant and not stays else PATIENCE
        work = await self._wait(work, patience, steps)
        if any(expectant or each.expected != "stays" for each in work):
            self._question, self._asked_at = reply, steps
            self._asked = {each.name for each in work}
            self._session.mailbox.put(Note(_question(work)), wake=True)

    async def _follow_answer(
        self, work: list[PendingWork], earlier: Reply, answer: Reply, steps: int
    ) -> None:
        waited = re.search(_SAYS_IT_WAITS, earlier.text)
        finite = [each for each in work if each.expected != "stays"]
        needed = [each for each in finite if waited or each.expected == "ends"]
        # With an answer that is neither word, things stand as they did before the question.
        waits = (
            needed
            or re.match(_WAIT, answer.text)
            or (finite and re.search(_SAYS_IT_WAITS, answer.text))
        )
        if re.match(_DONE, answer.text) or not waits:
            if needed:
                raise LimitReached(f"The model stopped with work unfinished: {_names(needed)}.")
            self._dismissed.update(each.name for each in work)
            return
        limit = self._session.harness.settings(CoreSettings).max_wait
        if work := await self._wait(work, limit, steps):
            raise LimitReached(
                f"Stopped after waiting {limit:g} s (max_wait), with work unfinished: "
                f"{_names(work)}."
            )

    async def _wait(self, work: list[PendingWork], seconds: float, steps: int) -> list[PendingWork]:
        """Returns what is still pending, if the time ran out with no news."""
        session = self._session
        # News would be no use if the model could not be asked again.
        if steps == session.harness.settings(CoreSettings).max_steps:
            raise LimitReached(
                f"Stopped at the step limit of {steps}, with work unfinished: {_names(work)}."
            )
        session.budget.check(await session.model())
        session.emit(Notice(session.harness.scrub(f"Waiting for {_names(work)}."), "info"))
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not session.mailbox.wants_reply and self._pending():
                    self._news.clear()
                    await self._news.wait()
        return [] if session.mailbox.wants_reply else self._pending()

    def _pending(self) -> list[PendingWork]:
        if not is_one_shot(self._session):
            return []
        hooks = self._session.harness.hooks
        answers = hooks.at_once("list_pending_work", {"session": self._session}, [PendingWork])
        return [each for work in answers for each in work if each.name not in self._dismissed]


def _question(work: list[PendingWork]) -> str:
    lines = [f"- {each.name}. If it is not needed: {each.stop}" for each in work]
    return "\n".join(
        [
            "This run ends when you stop, and so does all that is not detached. Still running:",
            *lines,
            "Reply WAIT to be woken when there is news, or DONE if your last answer is final.",
        ]
    )


def _names(work: list[PendingWork]) -> str:
    return ", ".join(each.name for each in work)
