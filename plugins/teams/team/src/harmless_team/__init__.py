"""Teams of agents for Harmless: seats, rows and rooms."""

import os
from typing import Annotated

from harmless_hookspecs import (
    Act,
    Effect,
    Harness,
    Read,
    Session,
    Tool,
    Write,
    hookimpl,
    tool,
    when,
)

from .files import Registry, read_record
from .fleet_view import FleetView
from .handovers import add_successor
from .names import TeamError, check_name, check_text
from .records import IdleWatchdog, NudgeWatchdog, Rig, Row, Seat, WallWatchdog
from .rows import (
    add_history,
    add_row,
    claim_row,
    close_row,
    describe_row,
    find_row,
    find_workflow,
    hand_row,
    note_row,
    open_row,
    park_row,
    resolve_row,
)
from .saved import restore_snapshot, save_snapshot
from .seats import describe_edge, find_seat, is_running, launch_order, occupy, release, shape_of
from .sending import say_in_room, screens_of, send_text
from .specs import load_spec
from .store import ContextElsewhere, Store
from .watchdogs import Due, due_watchdogs

__all__ = [
    "ContextElsewhere",
    "Due",
    "IdleWatchdog",
    "NudgeWatchdog",
    "Registry",
    "Rig",
    "Row",
    "Seat",
    "Store",
    "TeamError",
    "WallWatchdog",
    "add_history",
    "add_row",
    "add_successor",
    "check_name",
    "check_text",
    "claim_row",
    "close_row",
    "describe_edge",
    "describe_row",
    "due_watchdogs",
    "find_row",
    "find_seat",
    "find_workflow",
    "hand_row",
    "is_running",
    "launch_order",
    "note_row",
    "occupy",
    "open_row",
    "park_row",
    "read_record",
    "release",
    "resolve_row",
    "say_in_room",
]


def _boot_effects(spec: str) -> list[Effect]:
    record = Act("record a team", like="edit")
    if not os.path.isabs(spec):
        return [record]
    return [Read(os.path.join(spec, "rig.json") if os.path.isdir(spec) else spec), record]


def _message_effects(session: Session, rig: str, target: str) -> list[Effect]:
    screens = screens_of(Store(session.harness.data_dir), rig, target)
    return [Act("send a message to a team", like="edit"), *(Write(str(path)) for path in screens)]


@tool(effects=_boot_effects)
def team_boot(
    session: Session,
    spec: Annotated[str, "`starter`, or the absolute path of a JSON spec or of its folder."],
) -> object:
    """Record a rig, which is a team of seats, from a spec. Nothing is started."""
    rig = Store(session.harness.data_dir).create(load_spec(spec))
    return shape_of(rig)


@tool(effects=[])
def team_inspect(session: Session, rig: str) -> object:
    """Read a rig's seats, edges, launch order and rows of work."""
    team = Store(session.harness.data_dir).read(rig)
    return shape_of(team) | {"rows": team.rows}


@tool(effects=_message_effects)
def team_message(
    session: Session,
    rig: str,
    target: Annotated[str, "POD.SEAT, a comma-separated list, a pod, or * for every seat."],
    text: str,
    queue: Annotated[bool, "Leave it for a busy Harmless seat's next step."] = False,
) -> object:
    """Send text to occupied seats of a rig. It starts no turn, so do not wait for a reply."""
    sender = f"session {session.id[:8]}"
    sent = send_text(session.harness, rig, target, text, sender=sender, queue=queue)
    return {"sent": [line.seat for line in sent]}


@tool(effects=[Act("store a snapshot of a team", like="edit")])
def team_snapshot(
    session: Session, rig: str, name: Annotated[str, "Such as before-merge."]
) -> object:
    """Store a copy of a rig under a new name."""
    snapshot = save_snapshot(Store(session.harness.data_dir), rig, name)
    return {"name": name, "rig": rig, "at": snapshot.at}


@tool(effects=[Act("replace a team with a snapshot", like="edit")])
def team_restore(
    session: Session,
    rig: str,
    name: str,
    fresh: Annotated[str | list[str] | None, "Seats to restore without their session."] = None,
) -> object:
    """Replace a rig with one of its snapshots, if every seat can return."""
    seats = [fresh] if isinstance(fresh, str) and fresh else fresh or []
    return restore_snapshot(Store(session.harness.data_dir), rig, name, seats)


@hookimpl
@when(project=True)
def register_tools() -> list[Tool]:
    return [team_boot, team_inspect, team_message, team_snapshot, team_restore]


@hookimpl(optionalhook=True)
def register_dashboard_views(harness: Harness) -> list[object]:
    return [FleetView(harness)]
