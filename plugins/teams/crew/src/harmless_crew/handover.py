"""Passing a seat to a new session, with a recap."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from harmless_compaction import reset
from harmless_hookspecs import HarmlessError, Message, Reply, Session, UserMessage
from harmless_team import Rig, add_successor, find_seat

from .news import row_in_full

if TYPE_CHECKING:
    from .agent import AgentSeat

_NOT_PERMISSIONS = ("core.cwd", "core.model", "core.effort", "scope.", "compaction.", "worktree.")


async def write_recap(session: Session) -> str:
    return (await reset(session, dry_run=True)).note


async def hand_over(member: "AgentSeat", recap: str) -> None:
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
