"""Whole snapshots of a folder, for other plugins. They stay until they are dropped."""

import asyncio
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from msgspec import Struct, msgpack

from harmless_core import write_private
from harmless_hookspecs import HarmlessError, Harness, Value

from .applying import apply
from .comparing import differences
from .contents import Contents
from .planning import Planner
from .records import VERSION, Entry
from .scanning import OverLimit, Scanner
from .showing import patch
from .store import Store, read_record

T = TypeVar("T")


class Difference(Value, frozen=True):
    path: str
    """From the snapshot's folder."""
    change: str
    """Either "added", "removed" or "changed"."""
    patch: str


class Carried(Value, frozen=True):
    """Paths are from the folder."""

    changed: list[str]
    conflicts: dict[str, str]
    """Where saved content cannot be put in place, and why."""
    left: dict[str, str]
    """What else stays as it is, such as a file that is too large to save."""
    failed: dict[str, str]


class _Snapshot(Struct):
    entry: Entry | None
    version: int = VERSION


async def take_snapshot(harness: Harness, folder: Path) -> str:
    """Save a folder as a checkpoint would, and return the snapshot's id."""

    def work(store: Store, contents: Contents) -> str:
        snapshot, name = _Snapshot(_scan(store, contents, folder)), os.urandom(8).hex()
        contents.commit()
        write_private(store.place("snapshots", name), msgpack.encode(snapshot))
        return name

    return await _with_store(harness, work)


async def diff_snapshots(harness: Harness, old: str, new: str) -> list[Difference]:
    def work(store: Store, contents: Contents) -> list[Difference]:
        return [
            Difference(
                name := os.fsdecode(each.path[1:] or b"."), each.verb, patch(contents, each, name)
            )
            for each in differences(contents, b"", _load(store, old), _load(store, new))
        ]

    return await _with_store(harness, work)


async def carry_snapshot(
    harness: Harness, old: str, new: str, folder: Path, *, dry_run: bool = False
) -> Carried:
    """Make in a folder the changes from one snapshot to another, keeping all that differs from
    `old`, merged if it is text. What either snapshot does not hold is never touched."""
    root = _real(folder)

    def name(path: bytes) -> str:
        return os.fsdecode(os.path.relpath(path, root))

    def work(store: Store, contents: Contents) -> Carried:
        # The planner takes changes back, so they are given to it from new to old.
        changes = list(differences(contents, root, _load(store, new), _load(store, old)))
        saved = {c.path for c in changes if c.before and not c.before.why}
        whys = {
            c.path: [side.why for side in (c.before, c.after) if side and side.why] for c in changes
        }
        planner = Planner(contents, Scanner(store, contents), force=False, uncertain=True)
        plan = planner.plan([change for change in changes if not whys[change.path]])
        staying = {path: found[0] for path, found in whys.items() if len(found) == 1}
        staying |= {each.path: each.why for each in plan.left}
        clashing = saved | {each.path for each in plan.having("overlap")}
        failed = {} if dry_run else apply(contents, plan.actions)
        return Carried(
            [name(each.path) for each in plan.actions if each.path not in failed],
            {name(path): why for path, why in staying.items() if path in clashing},
            {name(path): why for path, why in staying.items() if path not in clashing},
            {name(path): why for path, why in failed.items()},
        )

    return await _with_store(harness, work)


async def drop_snapshot(harness: Harness, snapshot: str) -> None:
    await _with_store(harness, lambda store, _: _file(store, snapshot).unlink())


def kept_entries(store: Store) -> list[Entry | None]:
    entries = []
    for name in store.names("snapshots"):
        with suppress(HarmlessError):
            entries.append(_load(store, name))
    return entries


async def _with_store(harness: Harness, work: Callable[[Store, Contents], T]) -> T:
    store = Store(harness)

    def opened() -> T:
        with store.opened() as contents:
            return work(store, contents)

    return await asyncio.to_thread(opened)


def _real(folder: Path) -> bytes:
    return os.fsencode(folder.resolve())


def _scan(store: Store, contents: Contents, folder: Path) -> Entry | None:
    try:
        return Scanner(store, contents, history=False).workspace(_real(folder))
    except OverLimit as error:
        raise HarmlessError(f"No snapshot was taken: {folder} {error}.") from None


def _file(store: Store, name: str) -> Path:
    if not (re.fullmatch("[0-9a-f]+", name) and store.place("snapshots", name).exists()):
        raise HarmlessError(f"There is no snapshot {name!r}.")
    return store.place("snapshots", name)


def _load(store: Store, name: str) -> Entry | None:
    try:
        return read_record(_file(store, name), _Snapshot).entry
    except ValueError:
        raise HarmlessError(f"The snapshot {name!r} is damaged.") from None
