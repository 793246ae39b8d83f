"""Teams of agents for Harmless: seats, rows and rooms."""

from harmless_hookspecs import Harness, Tool, hookimpl, when

from .files import Registry, read_record
from .fleet_view import FleetView
from .handovers import add_successor
from .names import TeamError, check_name, check_text
from .occupants import is_running
from .records import IdleWatchdog, NudgeWatchdog, Rig, Row, Seat, WallWatchdog
from .rooms import say_in_room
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
from .seats import describe_edge, find_seat, launch_order, occupy, release
from .store import ContextElsewhere, Store
from .tools import TOOLS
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


@hookimpl
@when(project=True)
def register_tools() -> list[Tool]:
    return [*TOOLS]


@hookimpl(optionalhook=True)
def register_dashboard_views(harness: Harness) -> list[object]:
    return [FleetView(harness)]
