"""What is stored. Paths are absolute, and bytes because a file's name need not be text."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from harmless_hookspecs import HarmlessError

VERSION = 2


class Damaged(HarmlessError):
    """Something that was saved is missing, or is not what it was."""


class Entry(Struct, frozen=True, array_like=True, gc=False):
    """What was at a path. None stands for nothing."""

    kind: Literal["file", "link", "folder", "skipped"]
    mode: int = 0
    digest: bytes = b""
    """Names the content, the link's target or the folder's entries. If skipped, it only differs
    when the thing has changed."""
    why: str = ""
    """Why it was skipped."""

    @property
    def is_stamp(self) -> bool:
        """A file that was not read, and is known only by its inode, size and time."""
        return self.kind == "file" and len(self.digest) == 8


def is_a(kind: str, entry: Entry | None) -> bool:
    return entry is not None and entry.kind == kind


class Change(Struct, frozen=True, array_like=True, gc=False):
    path: bytes
    before: Entry | None
    after: Entry | None
    doubt: str = ""
    """Why it may not be the agent's."""
    since: int = 0
    until: int = 0
    """These two are ticks of the checkpoint's own clock."""
    to: bytes = b""
    """If set, it is a move of all that is at `path`, and has neither side."""
    mixed: bool = False
    """The user may have saved it meanwhile, so undo keeps a copy of what it replaces."""

    @property
    def verb(self) -> str:
        return "added" if self.before is None else "removed" if self.after is None else "changed"


class Target(Struct, frozen=True):
    """A path that a call is watched at, and what was there before it."""

    path: bytes
    role: Literal["workspace", "declared", "named", "parent", "history", "traced", "open"]
    """`named` is declared too, but a workspace's scan holds it. A `parent` did not exist.
    `history` is a repository above a workspace. A `traced` workspace is not scanned.
    A job may change an `open` path with no more notice."""
    before: Entry | None = None


class Step(Struct):
    """A call whose changes are not known yet, or the time that a background job runs on for."""

    since: int
    targets: list[Target]
    background: bool = False
    doubt: str = ""
    """Applies to all that the call did not declare."""
    contested: list[bytes] = []
    """What other sessions said meanwhile that they would write."""
    gaps: list[str] = []
    journal: str = ""
    offset: int = 0
    """How much of the journal has been read."""
    moved: tuple[bytes, bytes] | None = None
    """Where the project was when the journal was written, and where it is now."""

    def paths(self, role: str) -> list[bytes]:
        return [target.path for target in self.targets if target.role == role]


class Checkpoint(Struct):
    """One turn. Undo empties `in_place` into `taken_back`, and redo does the opposite."""

    name: str
    """A number above any earlier turn's, and the turn's id."""
    session: str = ""
    prompt: str = ""
    steps: list[Step] = []
    changes: list[Change] = []
    """What the turn did."""
    in_place: list[Change] = []
    taken_back: list[Change] = []
    undone_at: int = 0
    gaps: list[str] = []
    """Why some of what it did may not have been saved."""
    unwatched: list[bytes] = []
    """Folders in which its commands could change files unnoticed."""
    began: int = 0
    clock: int = 0
    project: bytes = b""
    """Where the project was when these paths were saved. Empty for where it first was."""
    version: int = VERSION

    def tick(self) -> int:
        self.clock = max([self.clock, *(step.since for step in self.steps)]) + 1
        return self.clock

    @property
    def turn(self) -> str:
        return self.name.partition("-")[2]

    @property
    def id(self) -> str:
        return self.turn[:6]

    @property
    def matters(self) -> bool:
        return bool(self.changes or self.gaps or self.steps)

    def move(self, old: bytes, new: bytes) -> None:
        """Follow the project to another folder."""
        for changes in (self.changes, self.in_place, self.taken_back):
            changes[:] = [
                replace(each, path=moved(each.path, old, new), to=moved(each.to, old, new))
                for each in changes
            ]
        self.unwatched = [moved(path, old, new) for path in self.unwatched]
        for step in self.steps:
            step.targets = [replace(it, path=moved(it.path, old, new)) for it in step.targets]
            step.contested = [moved(path, old, new) for path in step.contested]
            step.moved = (step.moved[0] if step.moved else old, new)

    def add_gap(self, reason: str) -> None:
        if reason not in self.gaps:
            self.gaps.append(reason)


def moved(path: bytes, source: bytes, to: bytes) -> bytes:
    return to + path[len(source) :] if is_under(path, [source]) else path


def is_under(path: bytes, folders: list[bytes]) -> bool:
    for folder in folders:
        if path.startswith(folder) and (
            path[len(folder) : len(folder) + 1] in b"/" or folder == b"/"
        ):
            return True
    return False
