"""All that a rig file holds. An unknown key is refused, so a rewrite can never drop one."""

from typing import Annotated, ClassVar, Literal, get_args

from msgspec import Meta, field

from harmless_hookspecs import Record

from .names import NAME, WORDS

VERSION = 1

Id = Annotated[str, Meta(pattern=r"\A[1-9][0-9]{0,17}\Z")]
Name = Annotated[str, Meta(pattern=rf"\A{NAME}\Z")]
Part = Annotated[str, Meta(pattern=rf"\A{WORDS}\Z")]
Count = Annotated[int, Meta(ge=0)]
Runtime = Literal["harmless", "claude", "codex", "pi", "terminal"]
EdgeKind = Literal["delegates_to", "spawned_by", "can_observe", "collaborates_with", "escalates_to"]
RowState = Literal["open", "held", "parked", "closed"]
Reason = Literal["handed_off_to", "blocked_on", "denied", "canceled", "no-follow-on", "escalation"]

RUNTIMES: tuple[Runtime, ...] = get_args(Runtime)
EDGE_KINDS: tuple[EdgeKind, ...] = get_args(EdgeKind)
ROW_STATES: tuple[RowState, ...] = get_args(RowState)
REASONS: tuple[Reason, ...] = get_args(Reason)


class Seat(Record, frozen=True):
    shown_as: ClassVar = {"session": "session_id"}
    name: Part
    role: str
    address: str
    session: str = ""
    """The occupant: a session id, an absolute path or a process id."""
    work: tuple[str, ...] = ()
    runtime: Runtime | Literal[""] = ""
    profile: str = ""


class Pod(Record, frozen=True):
    name: Part
    seats: tuple[Seat, ...] = ()


class Edge(Record, frozen=True):
    kind: EdgeKind
    source: str = field(name="from")
    target: str = field(name="to")


# A rig has many of these two, and they can be in no cycle.
class HistoryEntry(Record, frozen=True, gc=False):
    at: str
    text: str


class Row(Record, frozen=True, gc=False, omit_defaults=True):
    id: Id
    seat: str
    """An address, which may be a removed seat's or a person's."""
    body: str
    state: RowState
    history: tuple[HistoryEntry, ...]
    reason: Reason | None = None
    wake: str = ""
    summary: str = ""
    evidence: str = ""
    follows: str = ""
    """The row that was handed on, or the workflow step that was closed, to open this one."""

    @property
    def asks_a_person(self) -> bool:
        return self.state == "parked" and bool(self.summary)


class Observation(Record, frozen=True):
    id: Id
    body: str
    at: str


class Step(Record, frozen=True):
    seat: str
    body: str


class Workflow(Record, frozen=True):
    id: Id
    name: Name
    steps: tuple[Step, ...]
    index: Count = 0
    row: Id | None = None
    """The current step's row, or None once the last has closed."""


class Sent(Record, frozen=True):
    """A line of the transcript."""

    shown_as: ClassVar = {"session": "session_id"}
    seat: str
    runtime: str
    session: str
    text: str


class RoomLine(Record, frozen=True):
    topic: Name
    speaker: str
    text: str
    at: str


class Pace(Record, frozen=True):
    name: Name
    seat: str
    pieces: tuple[str, ...] = ()
    cursor: Count = 0


class _Watchdog(Record, frozen=True, tag_field="kind"):
    id: Id


class ReminderWatchdog(_Watchdog, frozen=True, tag="reminder"):
    seat: str
    text: str
    due: str


class ArtifactsWatchdog(_Watchdog, frozen=True, tag="artifacts"):
    pool: Annotated[tuple[str, ...], Meta(min_length=1)]


class NudgeWatchdog(_Watchdog, frozen=True, tag="nudge"):
    target: str


class IdleWatchdog(_Watchdog, frozen=True, tag="idle"):
    seat: str


class WallWatchdog(_Watchdog, frozen=True, tag="wall"):
    seat: str
    percent: Annotated[int, Meta(ge=1, le=100)]


Watchdog = ReminderWatchdog | ArtifactsWatchdog | NudgeWatchdog | IdleWatchdog | WallWatchdog


class Service(Record, frozen=True):
    name: Name
    ref: str
    """A process id or an absolute path."""


class Boundary(Record, frozen=True):
    shown_as: ClassVar = {"session": "session_id"}
    id: Id
    seat: str
    text: str
    at: str
    from_session: str = field(default="", name="from")
    from_runtime: str = field(default="", name="from-runtime")
    runtime: str = ""
    session: str = ""


class Compact(Record, frozen=True):
    shown_as: ClassVar = {"session": "session_id"}
    id: Id
    seat: str
    session: str
    why: str
    at: str
    used: Count
    window: Count
    percent: Count


class Rig(Record, frozen=True):
    name: str
    version: int = VERSION
    pods: tuple[Pod, ...] = ()
    edges: tuple[Edge, ...] = ()
    services: tuple[Service, ...] = ()
    intake: tuple[Observation, ...] = ()
    workflows: tuple[Workflow, ...] = ()
    watchdogs: tuple[Watchdog, ...] = ()
    paces: tuple[Pace, ...] = ()
    boundaries: tuple[Boundary, ...] = ()
    compacts: tuple[Compact, ...] = ()
    transcript: tuple[Sent, ...] = ()
    room: tuple[RoomLine, ...] = ()
    rows: tuple[Row, ...] = ()

    @property
    def seats(self) -> tuple[Seat, ...]:
        """In the order in which they were declared, pod by pod."""
        return tuple(seat for pod in self.pods for seat in pod.seats)
