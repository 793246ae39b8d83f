"""Handing a seat to another session, and the boundary that this leaves in the rig."""

from harmless_hookspecs import replace
from harmless_plumbing import timestamp

from .names import TeamError, check_text, next_id
from .records import Boundary, Rig
from .seats import find_seat, occupied_seat, occupy


def add_successor(
    rig: Rig, reference: str, session: str, recap: str, runtime: str = "harmless"
) -> Rig:
    """The new boundary is the last. `check_running` says whether there is such a session."""
    seat = occupied_seat(rig, reference)
    if seat.session == session:
        raise TeamError(f"That session is already in {seat.address}. Name another one.")
    return cross_boundary(rig, reference, session, recap, runtime)


def cross_boundary(rig: Rig, reference: str, session: str, recap: str, runtime: str) -> Rig:
    seat = find_seat(rig, reference)
    boundary = Boundary(
        next_id(rig.boundaries),
        seat.address,
        check_text(recap, "recap"),
        timestamp(),
        seat.session,
        seat.runtime,
        runtime,
        session,
    )
    rig = occupy(rig, reference, session, runtime)
    return replace(rig, boundaries=(*rig.boundaries, boundary))
