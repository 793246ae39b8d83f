"""A project's checkpoints on disk. Whoever reads or changes them holds one lock.

contents-1.db      what the files held, and the stat cache
large/DIGEST       the same, for large files
journals/ID/       what a traced command is changing
kept/              copies, for the user, of files that undo was in doubt about; never pruned
turns/NAME         a checkpoint
marks/NAME         there should be such a checkpoint; NAME.missed, that a save failed
editing/NUMBER     locked while a tool writes a path that hashes to it
running/NAME       locked while its turn runs
sessions/ID        locked while the session is open
snapshots/ID       a snapshot that a plugin keeps
"""

import os
import re
import shlex
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar
from weakref import WeakKeyDictionary

from msgspec import Struct, msgpack

from harmless_core import NewerFormat
from harmless_hookspecs import HarmlessError, Harness

from .contents import Contents, Memory, open_contents
from .locks import hold, is_held
from .records import VERSION, Checkpoint
from .settings import UndoSettings

T = TypeVar("T")

NEWER = "a newer Harmless saved it"
_NAME = re.compile(r"\d{20}-\w+")
_MEMORIES: WeakKeyDictionary[Harness, Memory] = WeakKeyDictionary()


class _Versioned(Struct):
    version: int = VERSION


def read_record(path: Path, kind: type[T]) -> T:
    """Raises `NewerFormat`, whatever shape a newer record has, or `ValueError` if damaged."""
    data = path.read_bytes()
    try:
        if (version := msgpack.decode(data, type=_Versioned).version) > VERSION:
            raise NewerFormat(path, version)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    return msgpack.decode(data, type=kind)


class Store:
    def __init__(self, harness: Harness) -> None:
        self.data_dir, self.data_dirs = harness.data_dir, harness.data_dirs
        self.folder = harness.data_dir / "checkpoints" / harness.project_key
        self.project, self._require_folder = harness.project, harness.require_folder
        self._inherited_at = harness.inherited_at
        self._first_place = os.fsencode([*harness.former_folders, harness.project][0])
        self.settings = harness.settings(UndoSettings)
        self.memory = _MEMORIES.setdefault(harness, Memory())

    def place(self, kind: str, name: str) -> Path:
        """The path of one of the store's files, in folders that only the owner can enter."""
        folder = self.folder / kind
        if not folder.is_dir():
            for each in (self.data_dir, self.folder.parent, self.folder, folder):
                each.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder / name

    def names(self, kind: str) -> list[str]:
        try:
            return sorted(name for name in os.listdir(self.folder / kind) if name[0] != ".")
        except FileNotFoundError:
            return []

    def locked(self) -> BinaryIO:
        return hold(self.place("", "lock"), exclusive=True)

    @contextmanager
    def opened(self) -> Iterator[Contents]:
        database = self.folder / "contents-1.db"
        with self.locked(), open_contents(database, self.memory) as contents:
            yield contents

    def require_own(self, checkpoint: Checkpoint) -> None:
        """A turn is reverted only in the folder that it changed."""
        self._require_folder()
        if self._inherited_at and checkpoint.name < f"{self._inherited_at:020}":
            raise HarmlessError(
                f"Turn {checkpoint.id} was made in another folder that had this path, so no file "
                "was changed. In the folder that is that project, this one or another, run "
                f"`harmless adopt {shlex.quote(str(self.project))}` first."
            )

    def is_running(self, name: str) -> bool:
        return is_held(self.folder / "running" / name)

    def next_name(self, turn: str) -> str:
        """It sorts last, even if the clock has been set back."""
        numbers = [time.time_ns()]
        with suppress(OSError):  # The call that needs the store will say so.
            names = (*self.names("marks"), *self.names("running"))
            numbers += [int(name[:20]) + 1 for name in names if _NAME.match(name)]
        return f"{max(numbers):020}-{turn}"

    def checkpoints(self) -> list[Checkpoint]:
        """Oldest first."""
        names = {name.removesuffix(".missed") for name in self.names("marks")}
        names.update(self.names("turns"))
        return [self.load(name) for name in sorted(names) if _NAME.fullmatch(name)]

    def load(self, name: str) -> Checkpoint:
        """One that cannot be read has a gap, so that undo stops at it instead of passing it."""
        path, mark = self.folder / "turns" / name, self.folder / "marks" / name
        try:
            checkpoint = read_record(path, Checkpoint)
        except NewerFormat:
            checkpoint = Checkpoint(name, gaps=[NEWER])
        except FileNotFoundError:
            checkpoint = Checkpoint(name, gaps=["its record is missing"] if mark.exists() else [])
        except ValueError:
            checkpoint = Checkpoint(name, gaps=["its record is damaged"])
        if (was := checkpoint.project or self._first_place) != (now := os.fsencode(self.project)):
            checkpoint.move(was, now)
        if mark.with_suffix(".missed").exists():
            checkpoint.add_gap("the checkpoint could not be written")
        return checkpoint

    def save(self, checkpoint: Checkpoint) -> None:
        if NEWER in checkpoint.gaps:
            return
        if not checkpoint.matters:
            self.forget(checkpoint.name)
            return
        checkpoint.version, checkpoint.project = VERSION, os.fsencode(self.project)
        # Not write_private, whose fsync would be most of what a step pays.
        draft = self.place("turns", ".draft")
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            file.write(msgpack.encode(checkpoint))
        draft.replace(draft.with_name(checkpoint.name))
        self.place("marks", checkpoint.name).touch(0o600)

    def mark_missed(self, name: str) -> None:
        """An empty file can be made even on a full disk."""
        with suppress(OSError):
            self.place("marks", f"{name}.missed").touch(0o600)

    def forget(self, name: str) -> None:
        for file in (f"marks/{name}", f"marks/{name}.missed", f"turns/{name}"):
            (self.folder / file).unlink(missing_ok=True)
