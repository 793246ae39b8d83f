"""Handing a seat to another session, and the boundary that this leaves in the rig.

An image starts another seat like this one. A packet takes this seat to another runtime.
"""

from msgspec import field

from harmless_hookspecs import replace
from harmless_plumbing import timestamp

from .names import TeamError, check_text, next_id
from .records import Boundary, Rig
from .saved import Saved
from .seats import add_seat, find_seat, occupied_seat, occupy, put_seat, records_of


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


class SeatImage(Saved, frozen=True, kw_only=True):
    KIND = "image"

    role: str
    work: tuple[str, ...] = ()
    text: str = ""
    """The seat's recaps."""


class Packet(SeatImage, frozen=True, kw_only=True):
    KIND = "packet"

    from_runtime: str = field(name="from-runtime")


def capture_image(rig: Rig, reference: str, name: str) -> SeatImage:
    seat = occupied_seat(rig, reference)
    text = _recaps(rig, reference)
    return SeatImage(
        name=name, rig=rig.name, at=timestamp(), role=seat.role, work=seat.work, text=text
    )


def start_from_image(rig: Rig, reference: str, image: SeatImage) -> Rig:
    rig = add_seat(rig, reference, image.role)
    return put_seat(rig, replace(find_seat(rig, reference), work=image.work))


def capture_packet(rig: Rig, reference: str, name: str) -> Packet:
    seat = occupied_seat(rig, reference)
    if not (text := _recaps(rig, reference) or "\n".join(seat.work)):
        raise TeamError(
            f"{seat.address} has no recap and no work to carry. "
            "Give it some with `harmless team add-work`."
        )
    return Packet(
        name=name,
        rig=rig.name,
        at=timestamp(),
        role=seat.role,
        work=seat.work,
        text=text,
        from_runtime=seat.runtime or "harmless",
    )


def apply_packet(rig: Rig, reference: str, packet: Packet, runtime: str, session: str) -> Rig:
    if runtime in (packet.from_runtime, find_seat(rig, reference).runtime):
        raise TeamError(
            f"A packet must change the runtime, and {runtime} is no change. "
            "Within one runtime, use `harmless team successor`."
        )
    rig = cross_boundary(rig, reference, session, packet.text, runtime)
    return put_seat(rig, replace(find_seat(rig, reference), work=packet.work))


def _recaps(rig: Rig, reference: str) -> str:
    return "\n".join(boundary.text for boundary in records_of(rig, reference, rig.boundaries))
