"""The verbs that carry what a seat knows to another session, seat or runtime."""

from harmless_hookspecs import CommandContext
from harmless_plumbing import Shown, Verb

from .. import handovers, images
from ..records import Boundary
from ..saved import fetch, keep
from ..seats import find_seat, records_of
from ..store import Store
from .arguments import masks_tokens, running_session, runtime_argument
from .group import team
from .shared import describe_seat, indented


@team.command(cls=Verb)
@runtime_argument
@masks_tokens
def successor(context: CommandContext, seat: str, runtime: str, session: str, recap: str) -> Shown:
    """Hand a seat to another session, with a recap of decisions.

    RUNTIME and SESSION are as for adopt. The earlier session keeps running.
    """
    session = running_session(context, runtime, session)
    rig = Store.of(context).change_seat(seat, handovers.add_successor, session, recap, runtime)
    return Shown(rig.boundaries[-1], _describe(rig.boundaries[-1]))


@team.command(cls=Verb)
def boundaries(context: CommandContext, rig: str, seat: str | None) -> Shown:
    """List the handovers and their recaps, oldest first."""
    stored = Store.of(context).read(rig)
    found = stored.boundaries if seat is None else records_of(stored, seat, stored.boundaries)
    return Shown(found, map(_describe, found))


@team.group()
def image() -> None:
    """Start new seats from a copy of one."""


@image.command("capture", cls=Verb)
def capture_image(context: CommandContext, seat: str, name: str) -> Shown:
    """Store an occupied seat's role, work and recaps."""
    store = Store.of(context)
    kept = keep(store, images.capture_image(store.read(store.rig_of(seat)), seat, name))
    return Shown(kept, f"Captured the image {name} of {seat}.")


@image.command(cls=Verb)
def start(context: CommandContext, seat: str, name: str) -> Shown:
    """Record a new, empty seat with an image's role and work."""
    store = Store.of(context)
    rig = store.rig_of(seat)
    kept = fetch(store, images.SeatImage, rig, name)
    started = find_seat(store.change(rig, images.start_from_image, seat, kept), seat)
    return Shown(started, describe_seat(started))


@team.group()
def packet() -> None:
    """Carry a seat to another runtime."""


@packet.command("capture", cls=Verb)
def capture_packet(context: CommandContext, seat: str, name: str) -> Shown:
    """Store what an occupied seat knows."""
    store = Store.of(context)
    kept = keep(store, images.capture_packet(store.read(store.rig_of(seat)), seat, name))
    return Shown(kept, f"Captured the packet {name} of {seat}.")


@packet.command(cls=Verb)
@runtime_argument
def apply(context: CommandContext, seat: str, name: str, runtime: str, session: str) -> Shown:
    """Put a packet's work back, and bind a session of another runtime."""
    store = Store.of(context)
    rig = store.rig_of(seat)
    kept = fetch(store, images.Packet, rig, name)
    session = running_session(context, runtime, session)
    boundary = store.change(rig, images.apply_packet, seat, kept, runtime, session).boundaries[-1]
    return Shown(boundary, _describe(boundary))


def _describe(boundary: Boundary) -> str:
    before = f"{boundary.from_runtime} {boundary.from_session}".strip() or "nobody"
    return indented(
        f"{boundary.id:>3}  {boundary.at}  {boundary.seat}\n"
        f"from {before} to {boundary.runtime} {boundary.session}\n{boundary.text}"
    )
