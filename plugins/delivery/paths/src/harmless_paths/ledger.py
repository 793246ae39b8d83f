"""The paths of one workspace, and changing it from one's files to another's.

Their files are snapshots in undo's store. All that the workspace holds is saved before a change.
"""

import os
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta

from harmless_hookspecs import (
    ConfigError,
    HarmlessError,
    Harness,
    Record,
    StateKey,
    background_jobs,
    did_you_mean,
    live_status,
    printable,
)
from harmless_plumbing import JsonFile, first_place
from harmless_undo import Carried, carry_snapshot, diff_snapshots, drop_snapshot, take_snapshot

VERSION = 1
_NAME = re.compile(r"\w[\w.-]{0,39}")
_MOST_ROWS = 20


class PathsSettings(Record, frozen=True):
    max_paths: Annotated[int, Meta(ge=2, le=100)] = 5


VISITS = StateKey[int]("paths.visits", int, int, "session")
"""How often the session has been a path's. At 0, a prompt need not look at the paths."""


class Branch(msgspec.Struct):
    """One path."""

    name: str
    snapshot: str
    """Its files when it was last left. The current path's are in the workspace."""
    session: str = ""
    parent: str = ""
    bases: list[str] = []
    """The snapshots at which it parted from others, oldest first."""


class Ledger(msgspec.Struct):
    paths: list[Branch] = []
    current: str = ""
    """Empty while files are being swapped, so that a mixture is never saved over a path."""
    version: int = VERSION

    @property
    def snapshots(self) -> set[str]:
        return {name for path in self.paths for name in (path.snapshot, *path.bases)}

    def get(self, name: str) -> Branch | None:
        return next((p for p in self.paths if p.name.casefold() == name.strip().casefold()), None)

    def find(self, name: str) -> Branch:
        if found := self.get(name):
            return found
        if not (names := [path.name for path in self.paths]):
            raise ConfigError("There are no paths yet. `/path fork NAME` makes one.")
        raise ConfigError(
            f"There is no path {name!r}.{did_you_mean(name, names)} "
            f"The paths are: {', '.join(names)}."
        )

    def require_new(self, name: str) -> None:
        if not _NAME.fullmatch(name):
            raise ConfigError(
                f"{name[:60]!r} cannot name a path. Use up to 40 letters, digits, `.`, `_` and `-`."
            )
        if self.get(name):
            raise ConfigError(f"There is a path {name!r} already. Choose another name.")

    def unused(self, stem: str) -> str:
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        return next(name for name in names if not self.get(name))


class Workspace:
    def __init__(self, harness: Harness, folder: Path) -> None:
        self.harness, self.folder = harness, folder
        key = sha256(os.fsencode(first_place(harness, folder))).hexdigest()[:16]
        self._file = JsonFile(
            harness.data_dir / "paths" / harness.project_key / f"{key}.json",
            Ledger,
            version=VERSION,
            advice="Mend it, or delete it to keep only the files that the workspace has now.",
            error=HarmlessError,
        )
        self._taken: set[str] = set()

    def read(self) -> Ledger:
        return self._file.read() or Ledger()

    def write(self, ledger: Ledger) -> None:
        bases = [base for path in ledger.paths for base in path.bases]
        for path in ledger.paths:
            path.bases = [base for base in path.bases if bases.count(base) > 1]
        self._file.write(ledger)

    async def snapshot(self) -> str:
        self._taken.add(snapshot := await take_snapshot(self.harness, self.folder))
        return snapshot

    @asynccontextmanager
    async def locked(self) -> AsyncIterator[Ledger]:
        """Afterwards, the snapshots that the stored ledger no longer names are dropped."""
        busy = HarmlessError("Another `path` command is at work here. Let it finish.")
        with self._file.locked(0, busy):
            ledger = self.read()
            self._taken = ledger.snapshots
            try:
                yield ledger
            finally:
                for snapshot in self._taken - self.read().snapshots:
                    with suppress(HarmlessError):
                        await drop_snapshot(self.harness, snapshot)


def require_quiet(workspace: Workspace) -> None:
    """What runs on would write one path's work among another's files."""
    harness, own = workspace.harness, workspace.harness.live_sessions
    busy = [s.id for s in own.values() if s.busy and s.cwd == workspace.folder]
    for other, status in live_status(harness).items():
        if status != "idle" and other not in own:
            with suppress(HarmlessError):  # It has just been deleted.
                busy += [other] * (harness.read_session(other).summary.cwd == str(workspace.folder))
    if busy:
        raise HarmlessError(
            f"A turn is running here, in session {busy[0][:8]}. Wait for it or abort it."
        )


def running_jobs(workspace: Workspace) -> list[str]:
    sessions = [s for s in workspace.harness.live_sessions.values() if s.cwd == workspace.folder]
    return [job.command for session in sessions for job in background_jobs(session) if job.running]


async def save_current(workspace: Workspace, ledger: Ledger) -> Branch:
    """The files become the current path's. With none, they become a new path."""
    snapshot = await workspace.snapshot()
    if current := ledger.get(ledger.current):
        current.snapshot = snapshot
    else:
        current = Branch(ledger.unused("recovered" if ledger.paths else "main"), snapshot)
        ledger.paths.append(current)
        ledger.current = current.name
    return current


async def rehearse(workspace: Workspace, old: str, new: str, *, force: bool) -> Carried:
    plan = await carry_snapshot(workspace.harness, old, new, workspace.folder, dry_run=True)
    if plan.conflicts and not force:
        raise HarmlessError(
            f"No file was changed, because these cannot be put in place:\n{rows(plan.conflicts)}\n"
            "Move them away, or add --force to keep them and give up the other path's versions."
        )
    return plan


async def swap(workspace: Workspace, ledger: Ledger, old: str, new: str, name: str) -> Carried:
    """Make the changes from `old` to `new`, after which the path `name` is the current one."""
    require_quiet(workspace)
    ledger.current = ""
    workspace.write(ledger)
    done = await carry_snapshot(workspace.harness, old, new, workspace.folder)
    if done.failed:
        raise HarmlessError(
            f"These could not be written:\n{rows(done.failed)}\nEvery path is still saved whole. "
            f"Mend the cause, then run `/path switch {name}`."
        )
    ledger.current = name
    workspace.write(ledger)
    return done


async def compare(workspace: Workspace, old: str, new: str) -> list[dict[str, str]]:
    """Files only: not the folders that hold them, nor what no snapshot saves."""
    found = await diff_snapshots(workspace.harness, old, new)
    folders = {each.path.rpartition("/")[0] for each in found}
    return [
        {
            "path": _shown(each.path),
            "change": each.change,
            "patch": workspace.harness.scrub(each.patch),
        }
        for each in found
        if each.patch or not (each.change == "changed" or each.path in folders)
    ]


def rows(reasons: Mapping[str, str]) -> str:
    lines = [f"  {_shown(name)}  ({why})" for name, why in reasons.items()]
    more = [f"  and {len(lines) - _MOST_ROWS} more"] * (len(lines) > _MOST_ROWS)
    return printable("\n".join([*lines[:_MOST_ROWS], *more]))


def _shown(name: str) -> str:
    return name.encode(errors="replace").decode()
