"""Specs: what a person writes to describe a rig. Unknown keys are ignored."""

from pathlib import Path

from msgspec import field

from harmless_hookspecs import Value

from .files import read_record
from .names import TeamError, UnknownName, check_part, quoted
from .records import Rig
from .seats import add_edge, add_seat
from .store import require_unique

MAX_SEATS = 200
MAX_EDGES = 1000
MAX_BYTES = 1_000_000


class SeatSpec(Value, frozen=True):
    name: str
    role: str


class PodSpec(Value, frozen=True):
    name: str
    seats: tuple[SeatSpec, ...]


class EdgeSpec(Value, frozen=True):
    kind: str
    source: str = field(name="from")
    target: str = field(name="to")


class Spec(Value, frozen=True):
    name: str
    pods: tuple[PodSpec, ...]
    edges: tuple[EdgeSpec, ...] = ()


STARTER = Spec(
    "starter",
    (PodSpec("dev", (SeatSpec("build", "implementer"), SeatSpec("review", "checker"))),),
    (EdgeSpec("delegates_to", "dev.build", "dev.review"),),
)


def load_spec(source: str) -> Rig:
    """The rig that `starter`, a JSON file or a folder with a rig.json describes."""
    if source == STARTER.name:
        return _build(STARTER)
    path = Path(source)
    if not path.is_absolute():
        raise TeamError(
            f"{quoted(source)} is no spec. Give starter, or the absolute path of a JSON file "
            "or of a folder with a rig.json."
        )
    if path.is_dir():
        path /= "rig.json"
    if not path.exists():
        raise UnknownName(f"There is no spec at {path}. Check the path.")
    if path.stat().st_size > MAX_BYTES:
        raise TeamError(f"{path} is over {MAX_BYTES:,} bytes, too large for a spec.")
    spec = read_record(path, Spec)
    try:
        return _build(spec)
    except TeamError as error:
        raise TeamError(f"{path} is not a valid spec. {error}") from None


def _build(spec: Spec) -> Rig:
    rig = Rig(check_part(spec.name, "rig"))
    if not (spec.pods and all(pod.seats for pod in spec.pods)):
        raise TeamError("It needs at least one pod, and each pod at least one seat.")
    if sum(len(pod.seats) for pod in spec.pods) > MAX_SEATS or len(spec.edges) > MAX_EDGES:
        raise TeamError(f"It may have up to {MAX_SEATS} seats and {MAX_EDGES:,} edges.")
    require_unique("pod", (pod.name for pod in spec.pods))
    for pod in spec.pods:
        for seat in pod.seats:
            reference = f"{check_part(pod.name, 'pod')}.{check_part(seat.name, 'seat')}"
            rig = add_seat(rig, reference, seat.role)
    declared = {f"{pod.name}.{seat.name}" for pod in spec.pods for seat in pod.seats}
    for edge in spec.edges:
        for end in (edge.source, edge.target):
            if end not in declared:
                raise TeamError(f"An edge's end must be a declared POD.SEAT, not {quoted(end)}.")
        rig = add_edge(rig, edge.source, edge.kind, edge.target)
    return rig
