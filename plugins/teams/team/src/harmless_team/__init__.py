"""Teams of agents for Harmless: seats, rows and rooms."""

from typing import TYPE_CHECKING

from harmless_core import lazy_exports
from harmless_hookspecs import Harness, Session, Tool, hookimpl

from .tools import TOOLS

if TYPE_CHECKING:
    from .boards import board
    from .commands import team
    from .commands.shared import describe_row, show
    from .edges import add_edge, describe_edge, launch_order
    from .files import DamagedFile, locked, read_record, write_record
    from .handovers import add_successor
    from .names import TeamError, UnknownName, check_name, check_text
    from .occupants import is_running, session_folder
    from .profiles import Profile, Profiles
    from .records import (
        EDGE_KINDS,
        REASONS,
        ArtifactsWatchdog,
        Boundary,
        Compact,
        Edge,
        HistoryEntry,
        IdleWatchdog,
        NudgeWatchdog,
        Observation,
        Pace,
        Pod,
        ReminderWatchdog,
        Rig,
        RoomLine,
        Row,
        Seat,
        Sent,
        Service,
        Step,
        WallWatchdog,
        Watchdog,
        Workflow,
    )
    from .rooms import say_in_room
    from .rows import (
        add_history,
        add_row,
        claim_row,
        close_row,
        find_row,
        hand_row,
        note_row,
        open_row,
        park_row,
        resolve_row,
    )
    from .seats import (
        add_seat,
        add_work,
        find_seat,
        occupy,
        release,
        remove_seat,
    )
    from .sending import send_text
    from .specs import load_spec
    from .store import ContextElsewhere, Store
    from .watchdogs import Due, due_watchdogs
    from .workflows import add_workflow, find_workflow

__all__ = [
    "EDGE_KINDS",
    "REASONS",
    "ArtifactsWatchdog",
    "Boundary",
    "Compact",
    "ContextElsewhere",
    "DamagedFile",
    "Due",
    "Edge",
    "HistoryEntry",
    "IdleWatchdog",
    "NudgeWatchdog",
    "Observation",
    "Pace",
    "Pod",
    "Profile",
    "Profiles",
    "ReminderWatchdog",
    "Rig",
    "RoomLine",
    "Row",
    "Seat",
    "Sent",
    "Service",
    "Step",
    "Store",
    "TeamError",
    "UnknownName",
    "WallWatchdog",
    "Watchdog",
    "Workflow",
    "add_edge",
    "add_history",
    "add_row",
    "add_seat",
    "add_successor",
    "add_work",
    "add_workflow",
    "board",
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
    "load_spec",
    "locked",
    "note_row",
    "occupy",
    "open_row",
    "park_row",
    "read_record",
    "release",
    "remove_seat",
    "resolve_row",
    "say_in_room",
    "send_text",
    "session_folder",
    "show",
    "team",
    "write_record",
]

_MODULES = {
    ".boards": "board",
    ".commands": "team",
    ".commands.shared": "describe_row show",
    ".edges": "add_edge describe_edge launch_order",
    ".files": "DamagedFile locked read_record write_record",
    ".names": "TeamError UnknownName check_name check_text",
    ".occupants": "is_running session_folder",
    ".records": (
        "EDGE_KINDS REASONS ArtifactsWatchdog Boundary Compact Edge HistoryEntry "
        "IdleWatchdog NudgeWatchdog Observation Pace Pod ReminderWatchdog Rig RoomLine "
        "Row Seat Sent Service Step WallWatchdog Watchdog Workflow"
    ),
    ".rows": (
        "add_history add_row claim_row close_row find_row hand_row note_row open_row "
        "park_row resolve_row"
    ),
    ".seats": ("add_seat add_work find_seat occupy release remove_seat"),
    ".specs": "load_spec",
    ".store": "ContextElsewhere Store",
    ".handovers": "add_successor",
    ".profiles": "Profile Profiles",
    ".rooms": "say_in_room",
    ".sending": "send_text",
    ".watchdogs": "Due due_watchdogs",
    ".workflows": "add_workflow find_workflow",
}

if not TYPE_CHECKING:
    __getattr__ = lazy_exports(
        __name__, {name: module for module, names in _MODULES.items() for name in names.split()}
    )


@hookimpl
def register_tools(session: Session) -> tuple[Tool, ...]:
    return TOOLS if session.harness.has_project else ()


@hookimpl(optionalhook=True)
def register_dashboard_views(harness: Harness) -> list[object]:
    from .fleet_view import FleetView

    return [FleetView(harness)]
