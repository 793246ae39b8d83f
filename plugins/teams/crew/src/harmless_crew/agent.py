"""A seat whose occupant is a Harmless session. The kernel runs its turns; this only wakes it."""

import asyncio
import io
from collections.abc import Sequence
from functools import partial
from typing import Any

from harmless_compaction import fullness, reset
from harmless_hookspecs import (
    Event,
    HarmlessError,
    HistoryChanged,
    LimitReached,
    Message,
    MessageAdded,
    QuestionAnswered,
    QuestionAsked,
    QuestionWithdrawn,
    Reply,
    Session,
    StateKey,
    TurnEnded,
    TurnResult,
    UserMessage,
)
from harmless_plumbing import Progress
from harmless_scope import JUDGE, ROOT
from harmless_team import Rig, WallWatchdog, add_successor, find_seat, is_running, occupy

from . import questions
from .briefing import COMPACTED, pack_text, worktree_name
from .member import Member, SharedState
from .news import row_in_full

_SOURCE = "the crew: "
_GO_ON = "Go on from the above. Do nothing again that is already done: check first if unsure."
_FEWEST_REPLIES = 3
"""A session that starts near the wall gets something done before it too is replaced."""
_NOT_PERMISSIONS = ("core.cwd", "core.model", "core.effort", "scope.", "compaction.", "worktree.")


class _Lines(io.StringIO):
    def __init__(self, member: Member) -> None:
        super().__init__()
        self._member = member

    def write(self, text: str) -> int:
        self._member.say(text)
        return len(text)


class AgentSeat(Member):
    session: Session

    def __init__(self, shared: SharedState, address: str) -> None:
        super().__init__(shared, address, "harmless")
        self._opened: list[Session] = []
        self._progress = Progress(_Lines(self))
        self._handing: asyncio.Task[None] | None = None
        self._held = True
        """No step may run: the session is being set up, or is to hand over."""
        self._stuck_at_wall = self._must_look = False
        self._posted: set[str] = set()
        """News that waits for a safe point. It counts as told only once it is in the log."""
        self._given_up_at = 0
        """The transcript's length when a turn failed. Only something new starts another."""

    async def start(self) -> None:
        shared, seat = self.shared, self.seat
        runtime = seat.runtime or "harmless"
        if runtime == "harmless" and is_running(shared.harness.data_dir, runtime, seat.session):
            self.session = await self.open(seat.session)
            if await has_own_permissions(self.session):
                await self._replace_unbound_session()
        else:
            self.session = await self.open()
            shared.store.change(shared.folder.rig, self._take_seat, seat.session)
        await self._settle()
        if self.session.transcript:
            self._must_look = any(
                row.seat == self.address and row.state in ("open", "held")
                for row in shared.rig.rows
            )
        self.say(f"{'Resumed' if self.session.transcript else 'Started'} as {self.session.id}.")

    async def open(self, session_id: str | None = None) -> Session:
        harness = self.shared.harness
        session = await (
            harness.resume_session(session_id)
            if session_id
            else harness.new_session(background=True)
        )
        self._opened.append(session)
        self.shared.budget.admit(session)
        self.shared.save()
        session.state(SEAT).set(self)
        session.state(JUDGE).set(self.address)
        session.state(ROOT).set(str(harness.project))
        session.title = session.title or self.address
        session.answerer = partial(questions.relay, self.shared.folder, self.label)
        session.subscribe(self._hear)
        for message in session.transcript:  # A kill may have come between the log and the ledger.
            if isinstance(message, UserMessage) and message.source.startswith(_SOURCE):
                self.told.setdefault(message.source.removeprefix(_SOURCE), 0)
        if self.settings.model:
            await session.use(self.settings.model)
        await session.model()
        return session

    async def close(self, session: Session) -> None:
        await session.close()
        self.shared.budget.count(session)
        self._opened.remove(session)

    async def tend(self) -> bool:
        if self._handing:
            if self._handing.done():
                handing, self._handing = self._handing, None
                handing.result()
            return True
        session = self.session
        if self._held:
            if not session.busy:
                self._handing = asyncio.create_task(self._hand_over())
            return True
        session.check_inbox()
        idle = not session.busy and not self._must_look and not self._owes_reply()
        due = self.news(idle=idle and self.status.state != "failed")
        news = [item for item in due if item.key not in self._posted]
        for item in news:
            session.post(item.text, source=_SOURCE + item.key, wake=True)
            self._posted.add(item.key)
        if not (news or idle or session.busy):
            session.post(_GO_ON, wake=True)
        self._must_look = False
        if news or not idle:
            self.report("asking" if self.status.state == "asking" else "working")
        elif self.status.state != "failed":
            self.report("idle", self.status.detail)
        return bool(news) or not idle

    async def stop(self) -> None:
        if self._handing:
            self._handing.cancel()
            await asyncio.gather(self._handing, return_exceptions=True)
        for session in list(self._opened):
            await self.close(session)
            if not session.folder.exists():  # A session that never spoke is not kept.
                self.shared.store.change(self.shared.folder.rig, self.vacate, session.id)

    async def before_step(self, session: Session) -> None:
        """For the seat's session and its children. Raising ends the turn between two steps."""
        if refusal := self.shared.count_spending():
            self.shared.at_limit = refusal
            raise LimitReached(refusal)
        if session.parent:
            return
        if self.seat.session != session.id:
            raise HarmlessError(f"Another session has taken the seat {self.address}.")
        if self._held or await self._is_near_wall(session):
            self._held = True
            raise LimitReached("The seat is changing hands.")

    def _take_seat(self, rig: Rig, former: str) -> Rig:
        if self.seat.session != former:
            raise HarmlessError(f"Another session has just taken {self.address}. Try again.")
        for key in [key for key in self.told if key.startswith("row ")]:
            del self.told[key]
        return occupy(rig, self.address, self.session.id)

    async def _settle(self) -> None:
        session, self.status.session = self.session, self.session.id
        enter = f"/worktree enter {worktree_name(self.address)}"
        if self.settings.worktree and await session.run_command(enter) != 0:
            raise HarmlessError("Its worktree could not be entered. The crew's log says why.")
        await pack_text(self, session)
        session.refresh()
        self._held, self._given_up_at = False, 0

    async def _is_near_wall(self, session: Session) -> bool:
        replies = sum(isinstance(message, Reply) for message in session.messages)
        if self._stuck_at_wall or replies < _FEWEST_REPLIES:
            return False
        walls = [
            watchdog.percent / 100
            for watchdog in self.shared.rig.watchdogs
            if isinstance(watchdog, WallWatchdog) and watchdog.seat == self.address
        ]
        return (await fullness(session) or 0) >= min([self.shared.settings.handover_at, *walls])

    async def _hand_over(self) -> None:
        try:
            recap = (await reset(self.session, dry_run=True)).note
        except HarmlessError as error:
            self.say(f"There is no recap, so the same session goes on. {error}")
            self._stuck_at_wall = True
        else:
            await hand_over(self, recap)
        await self._settle()

    async def _replace_unbound_session(self) -> None:
        self.say("Its session has permissions that differ from this command line's.")
        try:
            recap = (await reset(self.session, dry_run=True)).note
        except HarmlessError as error:
            self.say(f"There is no recap. {error}")
            recap = "None could be made. Check what is done before you go on."
        await hand_over(self, recap)

    def _owes_reply(self) -> bool:
        """True after a message, and after a turn that a stop or a kill cut short."""
        transcript = self.session.transcript
        if len(transcript) <= self._given_up_at:
            return False
        last = transcript[-1]
        return not isinstance(last, Reply) or last.stop != "end"

    def _hear(self, session: Session, event: Event) -> None:
        self._progress(session, event)
        match event:
            case MessageAdded(UserMessage(text, _, source)) if not session.parent:
                self.say(f"< {source}: {text.partition(chr(10))[0][:120]}")
                if source.startswith(_SOURCE):
                    self.mark_told(key := source.removeprefix(_SOURCE))
                    self._posted.discard(key)
            case HistoryChanged("compaction"):
                session.state(COMPACTED).set(True)
            case QuestionAsked():
                self.status.state = "asking"
            case QuestionAnswered() | QuestionWithdrawn() if self.status.state == "asking":
                self.status.state = "working"
            case TurnEnded(_, result) if session is self.session:
                self._ended(result)

    def _ended(self, result: TurnResult) -> None:
        if result.outcome == "done":
            self.say(result.text)
        if names := ", ".join(dict.fromkeys(call.name for call in result.unapproved)):
            self.shared.unapproved = True
            self.report("idle", f"Nobody was attached to approve {names}, so that did not run.")
        if result.outcome in ("limit", "failed") and not (self._held or self.shared.at_limit):
            self._given_up_at = len(self.session.transcript)
            self.report("failed", result.error or "")


SEAT = StateKey[AgentSeat | None]("crew.seat", object, lambda: None, "process", True)
"""How the hooks know a session that a crew is running."""


async def hand_over(member: AgentSeat, recap: str) -> None:
    """The successor's log is whole before it gets the seat, so a kill at worst repeats a recap."""
    shared, former = member.shared, member.session
    rig = shared.rig
    rows = [row for row in rig.rows if row.seat == member.address and row.state != "closed"]
    told = [f"You take over this seat. Your predecessor's recap:\n\n{recap}"]
    told += [row_in_full(rig, row) for row in rows]

    def pass_seat(rig: Rig) -> Rig:
        if find_seat(rig, member.address).session != former.id:
            raise HarmlessError(f"Another session has taken the seat {member.address}.")
        return add_successor(rig, member.address, successor.id, recap)

    successor = await member.open()
    try:
        successor.post("\n\n".join(told), source="your predecessor")
        former.check_inbox()
        passed = _forward(_unanswered(former.transcript), successor)
        shared.store.change(shared.folder.rig, pass_seat)
    except BaseException:
        await member.close(successor)
        raise
    member.session, member.status.session = successor, successor.id
    former.check_inbox()  # For whatever was sent just before the seat changed hands.
    await member.close(former)
    _forward(_unanswered(former.transcript)[passed:], successor)
    member.say(f"Handed over from {former.id} to {successor.id}.")


async def has_own_permissions(session: Session) -> bool:
    """Whether a resumed session brings choices, such as a `/mode`, that a new one would lack."""
    new = await session.harness.new_session(background=True)
    try:
        return _choices(session) != _choices(new)
    finally:
        await new.close()


def _choices(session: Session) -> dict[str, Any]:
    state = session.hand_over().state.items()
    return {name: value for name, value in state if value and not name.startswith(_NOT_PERMISSIONS)}


def _unanswered(transcript: Sequence[Message]) -> list[UserMessage]:
    last = max((at for at, each in enumerate(transcript) if isinstance(each, Reply)), default=-1)
    return [each for each in transcript[last + 1 :] if isinstance(each, UserMessage)]


def _forward(messages: Sequence[UserMessage], successor: Session) -> int:
    for message in messages:
        successor.post(message.text, source=message.source)
    return len(messages)
