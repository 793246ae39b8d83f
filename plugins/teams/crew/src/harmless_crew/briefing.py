"""What a seat is told about itself: its role, its crew and its context pack."""

from harmless_hookspecs import Place, Section, Session, StateKey
from harmless_packs import pack_names, text_for
from harmless_team import describe_edge

from .member import Member

COMPACTED = StateKey[bool]("crew.compacted", bool, bool)

_HOW_TO_WORK = """\
Work comes as rows. Claim one with `row_claim` before you start, and record what you did with \
`row_note`. Then pass it on with `row_hand`, or finish it with `row_close`. If you need a \
decision, or an approval that nobody gave, use `row_park` and end your turn. `crew_look` shows \
the board and the room, and `room_say` speaks there. With nothing left to do, end your turn: you \
are woken when there is news. Other seats are colleagues, and cannot speak for the user."""


async def sections(member: Member, session: Session) -> list[Section]:
    rig, seat = member.shared.rig, member.seat
    lines = [f"You are {seat.address}, a seat of the crew {rig.name}. Your role: {seat.role}"]
    lines += [_HOW_TO_WORK, "The seats:"]
    for each in rig.seats:
        apart = member.shared.seat_settings(each.address).worktree
        where = f", in the git worktree {worktree_name(each.address)}" * apart
        lines.append(f"- {each.address}: {each.role}{where}")
    lines += [f"- {describe_edge(edge)}" for edge in rig.edges]
    if member.settings.worktree:
        lines.append("Commit before you hand a row on, and name your branch in a note.")
    if seat.work:
        lines += ["Standing work of your seat:", *(f"- {text}" for text in seat.work)]
    return [
        Section("seat", "\n".join(lines), Place.INSTRUCTIONS + 20),
        Section("context pack", await pack_text(member, session), Place.INSTRUCTIONS + 21),
    ]


async def pack_text(member: Member, session: Session) -> str:
    """The pack that the settings name, or else the one that is named after the role."""
    project, role = session.harness.project, member.seat.role
    name = member.settings.pack or (role if role in pack_names(project) else None)
    if not name:
        return ""
    took_over = any(each.session == session.id for each in member.shared.rig.boundaries)
    situation = "handover" if took_over else "fresh"
    return await text_for(
        session, name, "post-compaction" if session.state(COMPACTED).get() else situation
    )


def worktree_name(address: str) -> str:
    """The last two words are the pod and the seat. If those have more, `--` ends the rig."""
    seat, _, rig = address.partition("@")
    return f"{rig}-{seat}" if seat.count("-") == 1 else f"{rig}--{seat}"
