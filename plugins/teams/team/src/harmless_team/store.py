"""The rigs of one data folder. Each change is one locked, atomic write."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Concatenate, ParamSpec

from harmless_hookspecs import CommandContext, did_you_mean
from harmless_plumbing import file_stamp

from .files import DamagedFile, locked, read_record, write_record
from .names import (
    WORDS,
    TeamError,
    UnknownName,
    check_part,
    full_address,
    refuse_twin,
    split_address,
)
from .records import Rig, Row
from .seats import describe_edge, launch_order

P = ParamSpec("P")


class ContextElsewhere(CommandContext, frozen=True, kw_only=True):
    """A context in which team commands use another data folder than the harness's."""

    data_dir: Path

    @classmethod
    def of(cls, context: CommandContext, data_dir: Path) -> "ContextElsewhere":
        fields = {name: getattr(context, name) for name in CommandContext.__struct_fields__}
        return cls(**fields, data_dir=data_dir)


class Store:
    def __init__(self, data_dir: Path) -> None:
        self.data_dir = data_dir
        self.folder = data_dir / "teams"

    @classmethod
    def of(cls, context: CommandContext) -> "Store":
        return cls((context if isinstance(context, ContextElsewhere) else context.harness).data_dir)

    def path(self, name: str) -> Path:
        return self.folder / f"{check_part(name, 'rig')}.json"

    def names(self) -> list[str]:
        stems = (path.stem for path in self.folder.glob("*.json"))
        return sorted(stem for stem in stems if re.fullmatch(WORDS, stem))

    def exists(self, name: str) -> bool:
        return self.path(name).exists()

    def stamp(self, name: str) -> tuple[int, ...] | None:
        """A value that differs after each change, for one `stat`. Take it before you `read`."""
        return file_stamp(self.path(name))

    def read(self, name: str) -> Rig:
        """Takes no lock and writes nothing."""
        path = self.path(name)
        try:
            rig = read_record(path, Rig)
        except FileNotFoundError:
            raise self._missing(name) from None
        try:
            check_rig(rig)
        except TeamError as error:
            raise DamagedFile(path, error) from None
        if rig.name != name:
            raise DamagedFile(path, f"it holds the rig {rig.name}")
        return rig

    def change(
        self,
        name: str,
        operation: Callable[Concatenate[Rig, P], Rig],
        /,
        *arguments: P.args,
        **options: P.kwargs,
    ) -> Rig:
        """Store and return `operation(rig, ...)`. If that raises, nothing is written."""
        if not self.exists(name):
            raise self._missing(name)
        return self.put(name, lambda rig: operation(rig or self.read(name), *arguments, **options))

    def change_seat(
        self,
        seat: str,
        operation: Callable[Concatenate[Rig, str, P], Rig],
        /,
        *arguments: P.args,
        **options: P.kwargs,
    ) -> Rig:
        """`change` the rig that a seat is in, with `operation(rig, seat, ...)`."""
        return self.change(self.rig_of(seat), operation, seat, *arguments, **options)

    def put(self, name: str, make: Callable[[Rig | None], Rig]) -> Rig:
        """Like `change`, for a rig that may not exist yet: `make` is then given None."""
        with locked(self.path(name)):
            if name not in (names := self.names()):
                refuse_twin(name, "rig", names)
            before = self.read(name) if self.exists(name) else None
            after = make(before)
            if after.name != name:
                raise TeamError(f"The rig {after.name} cannot be stored as {name}.")
            if after is not before:
                check_rig(after)
                write_record(self.path(name), after)
            return after

    def create(self, rig: Rig) -> Rig:
        def first(existing: Rig | None) -> Rig:
            if existing:
                raise TeamError(
                    f"The rig {rig.name} is already recorded. "
                    "Add to it with `harmless team grow`, or give the spec another name."
                )
            return rig

        return self.put(rig.name, first)

    def rig_of(self, seat: str) -> str:
        """The name of the rig that an address names, or of the only one with this POD.SEAT."""
        if name := split_address(seat)[2]:
            return name
        names = self.names()
        if len(names) > 1:
            names = [name for name in names if self._has_seat(name, seat)]
        if len(names) != 1:
            example = full_address(names[0] if names else "RIG", seat)
            raise TeamError(f"Say which rig {seat} is in, as in {example}.")
        return names[0]

    def _has_seat(self, name: str, seat: str) -> bool:
        return full_address(name, seat) in (each.address for each in self.read(name).seats)

    def _missing(self, name: str) -> TeamError:
        return UnknownName(
            f"There is no rig {name}.{did_you_mean(name, self.names())} "
            "See `harmless team list`, or record one with `harmless team boot`."
        )


def check_rig(rig: Rig) -> None:
    check_part(rig.name, "rig")
    _check_seats(rig)
    for kind in ("rows", "intake", "workflows", "watchdogs", "boundaries", "compacts"):
        require_unique(f"id in {kind}", [record.id for record in getattr(rig, kind)])
    for kind in ("pods", "workflows", "paces", "services"):
        require_unique(f"name in {kind}", [record.name for record in getattr(rig, kind)])
    for row in rig.rows:
        if not _fits_its_state(row):
            raise TeamError(f"Row {row.id} has fields that do not fit the state {row.state}.")
    unfinished = {row.id for row in rig.rows if row.state != "closed"}
    for workflow in rig.workflows:
        if workflow.row and (
            workflow.row not in unfinished or workflow.index >= len(workflow.steps)
        ):
            raise TeamError(f"The workflow {workflow.name} is at a step or a row that is gone.")
    for pace in rig.paces:
        if pace.cursor > len(pace.pieces):
            raise TeamError(f"The pace {pace.name} is past its end.")


def require_unique(what: str, keys: Iterable[str]) -> None:
    for key, count in Counter(keys).most_common(1):
        if count > 1:
            raise TeamError(f"The {what} {key} appears {count} times.")


def _check_seats(rig: Rig) -> None:
    for pod in rig.pods:
        for seat in pod.seats:
            if seat.address != (address := f"{pod.name}-{seat.name}@{rig.name}"):
                raise TeamError(f"The seat {address} has the address {seat.address}.")
    require_unique("seat", (seat.address for seat in rig.seats))
    require_unique("edge", map(describe_edge, rig.edges))
    addresses = {seat.address for seat in rig.seats}
    for edge in rig.edges:
        if len(addresses & {edge.source, edge.target}) != 2:
            raise TeamError(f"The edge {describe_edge(edge)} does not join two seats.")
    launch_order(rig)


def _fits_its_state(row: Row) -> bool:
    return (
        bool(row.history)
        and (row.state == "closed") == (row.reason is not None)
        and (row.state != "parked" or bool(row.wake))
        and bool(row.summary) == bool(row.evidence)
    )
