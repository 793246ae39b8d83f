"""Which key a folder's data is kept under. A project that moves keeps its key, so no data moves.

projects/KEY.json   where the project is, where it was, and how to know its folder
projects/SLUG.key   a shortcut from a path to a key that is not its slug
"""

import os
import shlex
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path
from urllib.parse import unquote_to_bytes

from harmless_hookspecs import Value, replace, to_json

from .folders import project_slug
from .identity import Identity, identify, stamp_of
from .storage import NewerFormat, open_private, read_stored, try_lock, write_private

_MOST_DISPLACED = 8


class Project(Value, frozen=True):
    key: str
    path: str
    former: tuple[str, ...] = ()
    """Oldest first."""
    identity: Identity | None = None
    stamp: tuple[int, int, int] | None = None
    displaced: tuple[Identity, ...] = ()
    """The folders that had this path before, and went nobody knows where."""
    inherited_at: int = 0
    """When this folder found another's data at its path. Such data does not leave the path."""
    origin: str = ""
    """The key of a project that this one may be, which only the user can tell."""
    merged_into: str = ""
    """After `adopt`, the key that took this one's place. This one is never given out again."""
    version: int = 1

    def at(self, folder: Path) -> "Project":
        former = self.former if self.path == str(folder) else (*self.former, self.path)
        found, stamp = identify(folder), stamp_of(folder)
        return replace(self, path=str(folder), former=former, identity=found, stamp=stamp)


class _Summary(Value, frozen=True):
    cwd: str


class Projects:
    def __init__(self, data_dir: Path) -> None:
        self._data_dir, self._folder = data_dir, data_dir / "projects"

    def open(self, folder: Path) -> tuple[Project, str]:
        """The folder's project, and any news of it for the user."""
        stamp = stamp_of(folder)
        for known in self._recorded_at(folder):
            if known.stamp == stamp:
                return known, ""
        with ExitStack() as stack:
            with suppress(OSError):  # A data folder that cannot be written can still be read.
                stack.enter_context(self.locked())
                self._record_earlier_projects()
            known, news = self._recognise(folder)
            now = known.at(folder)
            with suppress(OSError):
                self.save(now)
        return now, news

    def get(self, key: str) -> Project | None:
        """A damaged record is made again from the folder's path."""
        try:
            return replace(read_stored(self._folder / f"{key}.json", Project), key=key)
        except (OSError, ValueError):
            return None

    def all(self) -> Iterator[Project]:
        for name in sorted(self._names(".json")):
            with suppress(NewerFormat):
                if (known := self.get(name)) and not known.merged_into:
                    yield known

    def locate(self, folder: str, key: str | None) -> str:
        """See `Harness.locate`."""
        known, seen = self.get(key or project_slug(Path(folder))), set()
        if not known or folder not in (known.path, *known.former):
            return folder
        while known.merged_into and known.key not in seen:
            seen.add(known.key)
            known = self.get(known.merged_into) or known
        if os.path.isdir(known.path) and (renamed := _close_by(known)):
            # As a start in the folder that took its path would find, and that start tells the user.
            with suppress(OSError), self.locked():
                if self.get(known.key) == known:
                    self.save(known.at(renamed))
            return str(renamed)
        return known.path

    def gone(self) -> Iterator[Project]:
        return (p for p in (*self.all(), *self.unrecorded()) if not os.path.isdir(p.path))

    def save(self, project: Project) -> None:
        """The first write is the whole of a move. Hold the lock."""
        write_private(self._folder / f"{project.key}.json", to_json(project).encode())
        for was in map(Path, project.former):
            if self._shortcut(project_slug(was)) == project.key:
                (self._folder / f"{project_slug(was)}.key").unlink()
        slug = project_slug(Path(project.path))
        if project.key == slug:
            (self._folder / f"{slug}.key").unlink(missing_ok=True)
        else:
            write_private(self._folder / f"{slug}.key", project.key.encode())

    @contextmanager
    def locked(self) -> Iterator[None]:
        descriptor = open_private(self._folder / ".lock")
        try:
            while not try_lock(descriptor):
                time.sleep(0.005)
            yield
        finally:
            os.close(descriptor)

    def _names(self, suffix: str) -> list[str]:
        names = os.listdir(self._folder) if os.path.isdir(self._folder) else []
        return [name.removesuffix(suffix) for name in names if name.endswith(suffix)]

    def _recorded_at(self, folder: Path) -> Iterator[Project]:
        slug = project_slug(folder)
        for key in filter(None, (self._shortcut(slug), slug)):
            if (known := self.get(key)) and known.path == str(folder) and not known.merged_into:
                yield known

    def _shortcut(self, slug: str) -> str | None:
        try:
            return os.path.basename((self._folder / f"{slug}.key").read_text())
        except (OSError, ValueError):
            return None

    def _keys_that_moved(self) -> set[str | None]:
        """Their shortcuts tell, even if their records are lost."""
        return set(map(self._shortcut, self._names(".key")))

    def _recognise(self, folder: Path) -> tuple[Project, str]:
        here = list(self._recorded_at(folder))
        if known := next(filter(_is_in_place, here), None):
            return known, ""
        found, every = identify(folder), list(self.all())
        here += [each for each in every if each.path == str(folder)]
        for known in every:
            same = known.identity and known.identity.is_of(found)
            if same and known in here:
                return known, ""
            if same and not known.inherited_at and not _is_in_place(known, unless_at=folder):
                came = "Its sessions and other data came along."
                return known, f"This project was at {known.path}. {came}"
        if here:
            if not (renamed := _close_by(here[0])):
                return _inherited(here[0], found)
            every = [here[0].at(renamed)]
            self.save(every[0])
        new = self._new(folder)
        for known in every:
            if not new.former and (news := _kinship(known, folder, found)):
                advice = f"To have that data here: {how_to_adopt(known.path)}"
                return replace(new, origin=known.key), f"{news} {advice}"
        return new, ""

    def _new(self, folder: Path) -> Project:
        """A shortcut to a record that is damaged still tells the key, and that the first folder."""
        key = project_slug(folder)
        lost = self._shortcut(key)
        if lost and not self.get(lost) and (first := self._first_place(lost)):
            return Project(lost, first).at(folder)
        taken = self.get(key) or key in self._keys_that_moved()
        return Project(f"{key}+{os.urandom(4).hex()}" if taken else key, str(folder))

    def _first_place(self, key: str) -> str | None:
        """A key spells it. If it was too long for that, a session remembers it."""

        def remembered() -> Iterator[str]:
            for path in (self._data_dir / "sessions" / key).glob("*/summary.json"):
                with suppress(OSError, ValueError, NewerFormat):
                    yield read_stored(path, _Summary).cwd

        slug = key.partition("+")[0]
        places = chain([os.fsdecode(unquote_to_bytes(slug))], remembered())
        return next((each for each in places if project_slug(Path(each)) == slug), None)

    def _record_earlier_projects(self) -> None:
        """Release 0.1.0 kept no records. Its projects get theirs at once, before any can move."""
        for known in () if self._names(".json") else self.unrecorded():
            with suppress(OSError):
                # Not write_private: an fsync for each takes seconds, and a torn one is made again.
                data = to_json(known.at(Path(known.path))).encode()
                with open(open_private(self._folder / f"{known.key}.json"), "wb") as file:
                    file.write(data)

    def unrecorded(self) -> Iterator[Project]:
        """Those that have sessions and no record."""
        others = {*self._names(".json"), *self._keys_that_moved()}
        for key in (path.name for path in self._data_dir.glob("sessions/*")):
            if key not in others and (path := self._first_place(key)):
                yield Project(key, path)


def how_to_adopt(folder: str) -> str:
    return f"`harmless adopt {shlex.quote(folder)}`"


def _is_in_place(known: Project, unless_at: Path | None = None) -> bool:
    """A folder that is mounted twice is still at its first place, and one behind a link is not."""
    if unless_at and known.path.casefold() == str(unless_at).casefold():
        return False
    real = os.path.realpath(known.path) == known.path
    return bool(real and known.identity and known.identity.is_still_at(known.path))


def _inherited(known: Project, found: Identity) -> tuple[Project, str]:
    """Another folder has taken the path. An exact copy of the repository is a restored backup."""
    if not (was := known.identity):
        return known, ""
    known = replace(known, displaced=(*known.displaced, was)[-_MOST_DISPLACED:])
    if was.repository and was.repository == found.repository:
        return known, ""
    return replace(known, inherited_at=time.time_ns()), (
        f"Another folder was at {known.path} before. This one has its sessions, memory, approvals, "
        "shared secrets and schedules while it stays here, and cannot undo its turns. "
        f"If it is the same project, say so: {how_to_adopt(known.path)}"
    )


def _kinship(known: Project, folder: Path, found: Identity) -> str:
    """Why a folder that starts afresh may have expected this project's data."""
    was = known.identity
    left = (*known.displaced, was) if known.inherited_at else known.displaced
    if any(each and each.is_of(found) for each in left):
        return f"This folder was at {known.path}. Its data stayed there, as another has used it."
    if str(folder) in known.former:
        return (
            f"The project that was in this folder is now at {known.path}, "
            "with its sessions, schedules and other data."
        )
    if was and was.repository and was.repository == found.repository and not _is_in_place(known):
        return f"This looks like the project that was at {known.path}, or a copy of it."
    return ""


def _close_by(known: Project) -> Path | None:
    """The folder that has left its path, if it lies beside that or in what took its place."""
    if not (was := known.identity) or known.inherited_at or _is_in_place(known):
        return None
    for place in (os.path.dirname(known.path), known.path):
        with suppress(OSError), os.scandir(place) as entries:
            for entry in entries:
                if entry.inode() == was.inode and was.is_of(identify(Path(entry.path))):
                    return Path(entry.path)
    return None
