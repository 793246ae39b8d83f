"""Seats: named places that keep their role and their work while sessions come and go.

Edges join them, and two kinds of edge decide the launch order.
"""

import os
import re
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import TypeVar

from harmless_hookspecs import did_you_mean, replace

from .names import (
    MAX_NAME,
    WORDS,
    TeamError,
    UnknownName,
    check_choice,
    check_part,
    check_text,
    full_address,
    quoted,
    refuse_twin,
    split_address,
)
from .records import EDGE_KINDS, RUNTIMES, Boundary, Edge, Pod, Rig, Row, Seat, Sent

R = TypeVar("R", Boundary, Row, Sent)
_NEEDS = {
    "harmless": "the id of a stored session, or the start of one",
    "terminal": "a path that exists, or the id of a live process",
}


def find_seat(rig: Rig, reference: str) -> Seat:
    address = full_address(rig.name, reference)
    for seat in rig.seats:
        if seat.address == address:
            return seat
    near = did_you_mean(address, (seat.address for seat in rig.seats), 0.8)
    raise UnknownName(f"There is no seat {address}.{near} See `harmless team seat {rig.name}`.")


def occupied_seat(rig: Rig, reference: str) -> Seat:
    seat = find_seat(rig, reference)
    if not seat.session:
        raise TeamError(f"{seat.address} is empty. Bind a session with `harmless team adopt`.")
    return seat


def records_of(rig: Rig, reference: str, records: Iterable[R]) -> list[R]:
    """Those of one seat, even after its removal."""
    address = full_address(rig.name, reference)
    if not (found := [record for record in records if record.seat == address]):
        find_seat(rig, reference)
    return found


def put_seat(rig: Rig, changed: Seat) -> Rig:
    """Replace the seat that has the same address."""

    def within(pod: Pod) -> Pod:
        seats = (changed if seat.address == changed.address else seat for seat in pod.seats)
        return replace(pod, seats=tuple(seats))

    return replace(rig, pods=tuple(map(within, rig.pods)))


def add_seat(rig: Rig, reference: str, role: str) -> Rig:
    address = full_address(rig.name, reference)
    if any(seat.address == address for seat in rig.seats):
        raise TeamError(f"There is already a seat {address}. Choose another name.")
    refuse_twin(address, "seat", (seat.address for seat in rig.seats))
    pod_name, name, _ = split_address(reference)
    known = [pod.name for pod in rig.pods if address.startswith(f"{pod.name}-")]
    if known and "." not in reference:
        pod_name = max(known, key=len)
        name = check_part(address.partition("@")[0].removeprefix(f"{pod_name}-"), "seat")
    seat = Seat(name, check_text(role, "role"), address)
    pods = {pod.name: pod.seats for pod in rig.pods}
    pods[pod_name] = (*pods.get(pod_name, ()), seat)
    return replace(rig, pods=tuple(Pod(*pod) for pod in pods.items()))


def occupy(rig: Rig, reference: str, session: str, runtime: str = "harmless") -> Rig:
    """Set or replace the occupant. `check_running` says whether there is such a session."""
    seat = find_seat(rig, reference)
    known = check_choice(runtime, RUNTIMES, "runtime")
    check_text(session, "session")
    if known == "harmless":
        check_part(session, "Harmless session")
    profile = seat.profile if seat.runtime == known else ""
    return put_seat(rig, replace(seat, session=session, runtime=known, profile=profile))


def release(rig: Rig, reference: str) -> Rig:
    return put_seat(rig, replace(find_seat(rig, reference), session="", runtime="", profile=""))


def add_work(rig: Rig, reference: str, text: str) -> Rig:
    seat = find_seat(rig, reference)
    return put_seat(rig, replace(seat, work=(*seat.work, check_text(text, "work"))))


def remove_seat(rig: Rig, reference: str, fallback: str | None = None) -> Rig:
    """Drop a seat and its edges. Its work goes to `fallback`, and its rows stay as they are."""
    seat = find_seat(rig, reference)
    if fallback is not None:
        heir = find_seat(rig, fallback)
        if heir.address == seat.address:
            raise TeamError(f"{seat.address} cannot be its own fallback. Name another seat.")
        rig = put_seat(rig, replace(heir, work=heir.work + seat.work))
    elif seat.work:
        raise TeamError(f"{seat.address} still holds work. Name a seat for it with --fallback.")
    pods = (Pod(pod.name, tuple(each for each in pod.seats if each != seat)) for pod in rig.pods)
    edges = (edge for edge in rig.edges if seat.address not in (edge.source, edge.target))
    return replace(rig, pods=tuple(pod for pod in pods if pod.seats), edges=tuple(edges))


def add_edge(rig: Rig, source: str, kind: str, target: str) -> Rig:
    edge = Edge(
        check_choice(kind, EDGE_KINDS, "kind of edge"),
        find_seat(rig, source).address,
        find_seat(rig, target).address,
    )
    if edge.source == edge.target:
        raise TeamError(f"An edge cannot join {edge.source} to itself. Name two seats.")
    if edge in rig.edges:
        raise TeamError(f"The edge {describe_edge(edge)} is already recorded.")
    rig = replace(rig, edges=(*rig.edges, edge))
    launch_order(rig)
    return rig


def launch_order(rig: Rig) -> list[str]:
    """Every address. Of the seats that are ready, the one declared earliest comes next."""
    place = {seat.address: index for index, seat in enumerate(rig.seats)}
    sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(place, ()))
    for edge in rig.edges:
        if edge.kind == "delegates_to":
            sorter.add(edge.target, edge.source)
        elif edge.kind == "spawned_by":
            sorter.add(edge.source, edge.target)
    try:
        sorter.prepare()
    except CycleError as error:
        raise TeamError(
            f"The launch order would be a cycle: {' before '.join(error.args[1])}. "
            "Make one of these edges a kind that sets no order, such as collaborates_with."
        ) from None
    order: list[str] = []
    ready: set[str] = set()
    while ready := ready.union(sorter.get_ready()):
        order.append(min(ready, key=place.__getitem__))
        ready.remove(order[-1])
        sorter.done(order[-1])
    return order


def describe_edge(edge: Edge) -> str:
    return f"{edge.source} {edge.kind} {edge.target}"


def shape_of(rig: Rig) -> dict[str, object]:
    return {"name": rig.name, "seats": rig.seats, "edges": rig.edges, "order": launch_order(rig)}


def session_folder(data_dir: Path, session_id: str) -> Path | None:
    """The folder of a Harmless session of any project."""
    if len(session_id) > MAX_NAME or not re.fullmatch(WORDS, session_id):
        return None
    return next(filter(Path.is_dir, data_dir.glob(f"sessions/*/{session_id}")), None)


def is_process_id(reference: str) -> bool:
    return bool(re.fullmatch("[1-9][0-9]{0,8}", reference))


def is_present(reference: str) -> bool:
    """Whether this is the id of a live process, or an absolute path that exists."""
    if not is_process_id(reference):
        return os.path.isabs(reference) and os.path.exists(reference)
    try:
        os.kill(int(reference), 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def is_running(data_dir: Path, runtime: str, session: str) -> bool:
    """Whether what a seat names is really there. Nothing is opened, started or disturbed."""
    if runtime in ("harmless", ""):
        return session_folder(data_dir, session) is not None
    return (runtime == "terminal" or not is_process_id(session)) and is_present(session)


def check_running(data_dir: Path, runtime: str, session: str) -> None:
    if not is_running(data_dir, check_choice(runtime, RUNTIMES, "runtime"), session):
        needed = _NEEDS.get(runtime, "a path that exists")
        raise UnknownName(f"There is no {runtime} session {quoted(session)}. Give {needed}.")
