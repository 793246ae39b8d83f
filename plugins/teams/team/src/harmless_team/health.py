"""What is true of a rig's seats and services, and mending the record. Nothing else is touched."""

import os
from pathlib import Path
from typing import ClassVar, Literal

import msgspec

from harmless_hookspecs import Harness, LiveStatus, SessionSummary, Value, live_status, replace
from harmless_plumbing import composed

from .names import TeamError, UnknownName, check_name, check_text, quoted, refuse_twin
from .records import Edge, Rig, Row, Seat, Service
from .rows import board
from .seats import (
    find_seat,
    is_present,
    is_process_id,
    is_running,
    launch_order,
    put_seat,
    release,
    session_folder,
)

Condition = Literal["empty", "live", "missing", "disagree"]


class SeatHealth(Value, frozen=True):
    shown_as: ClassVar = {"session": "session_id"}
    seat: str
    role: str
    runtime: str
    session: str
    status: Condition
    activity: LiveStatus | None = None
    """What a Harmless session is doing, or None if no process has it open."""


class ServiceHealth(Value, frozen=True):
    name: str
    ref: str
    status: Literal["up", "down"]


class Health(Value, frozen=True):
    seats: tuple[SeatHealth, ...]
    services: tuple[ServiceHealth, ...]


class Fleet(Value, frozen=True):
    name: str
    order: tuple[str, ...]
    edges: tuple[Edge, ...]
    seats: tuple[SeatHealth, ...]
    services: tuple[ServiceHealth, ...]
    waiting: tuple[Row, ...]
    """The parked rows that ask a person."""


def health_report(harness: Harness, rig: Rig) -> Health:
    active = live_status(harness)
    seats = tuple(
        SeatHealth(
            seat.address,
            seat.role,
            seat.runtime,
            seat.session,
            condition(harness.data_dir, seat),
            active.get(seat.session),
        )
        for seat in rig.seats
    )
    services = tuple(
        ServiceHealth(service.name, service.ref, "up" if is_present(service.ref) else "down")
        for service in rig.services
    )
    return Health(seats, services)


def fleet_report(harness: Harness, rig: Rig) -> Fleet:
    health = health_report(harness, rig)
    order, waiting = tuple(launch_order(rig)), tuple(board(rig, "waiting"))
    return Fleet(rig.name, order, rig.edges, health.seats, health.services, waiting)


def condition(data_dir: Path, seat: Seat) -> Condition:
    if not seat.session:
        return "empty"
    if not is_running(data_dir, seat.runtime, seat.session):
        return "missing"
    return "live" if _own_id(data_dir, seat) == seat.session else "disagree"


def recover_seat(rig: Rig, reference: str, data_dir: Path) -> Rig:
    """Clear a missing session, or follow a summary to the one it names. No session is touched."""
    seat = find_seat(rig, reference)
    match condition(data_dir, seat):
        case "missing":
            return release(rig, reference)
        case "disagree":
            named = _own_id(data_dir, seat)
            if not session_folder(data_dir, named):
                raise TeamError(
                    f"The summary of the session in {seat.address} names {named}, which does not "
                    "exist. Empty the seat with `harmless team release`, or adopt another session."
                )
            return put_seat(rig, replace(seat, session=named))
    return rig


def _own_id(data_dir: Path, seat: Seat) -> str:
    """The id in a Harmless session's summary. One that is absent or unreadable disputes nothing."""
    folder = session_folder(data_dir, seat.session) if seat.runtime in ("harmless", "") else None
    if folder is None:
        return seat.session
    try:
        return msgspec.json.decode((folder / "summary.json").read_bytes(), type=SessionSummary).id
    except (OSError, ValueError):
        return seat.session


def add_service(rig: Rig, name: str, ref: str) -> Rig:
    name = check_name(name, "service")
    refuse_twin(name, "service", (each.name for each in rig.services))
    if any(service.name == name for service in rig.services):
        raise TeamError(f"The rig {rig.name} already has a service {name}. Remove it first.")
    if not (is_process_id(ref) or os.path.isabs(check_text(ref, "service's path"))):
        raise TeamError(f"{quoted(ref)} names no service. Give a process id or an absolute path.")
    return replace(rig, services=(*rig.services, Service(name, ref)))


def remove_service(rig: Rig, name: str) -> Rig:
    others = tuple(service for service in rig.services if service.name != composed(name))
    if others == rig.services:
        raise UnknownName(
            f"The rig {rig.name} has no service {quoted(name)}. "
            f"See `harmless team health {rig.name}`."
        )
    return replace(rig, services=others)
