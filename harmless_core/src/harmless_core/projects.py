"""Which key a folder's data is kept under. A project that moves keeps its key, so no data moves.

projects/KEY.json   where the project is, where it was, and how to know its folder
projects/SLUG.key   a shortcut from a path to a key that is not its slug
"""

import os
import shlex
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import unquote_to_bytes

from harmless_hookspecs import Value, replace, to_json

from .folders import project_slug
from .identity import Identity, identify, stamp_of, volume_of
from .storage import NewerFormat, open_private, read_stored, try_lock, write_private


class Project(Value, frozen=True):
    key: str
    path: str
    former: tuple[str, ...] = ()
    """Oldest first."""
    identity: Identity | None = None
    stamp: tuple[int, int, int] | None = None
    displaced: Identity | None = None
    """The folder that had this path before, and went nobody knows where."""
    version: int = 1

    def at(self, folder: Path) -> "Project":
        former = self.former if self.path == str(folder) else (*self.former, self.path)
        found, stamp = identify(folder), stamp_of(folder)
        return replace(self, path=str(folder), former=former, identity=found, stamp=stamp)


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
        if now.path != known.path:
            news = f"This project was at {known.path}. Its sessions and other data came along."
        return now, news

    def get(self, key: str) -> Project | None:
        """A damaged record is made again from the folder's path."""
        try:
            return replace(read_stored(self._folder / f"{key}.json", Project), key=key)
        except (OSError, ValueError):
            return None

    def all(self) -> Iterator[Project]:
        for path in sorted(self._folder.glob("*.json")):
            with suppress(NewerFormat):
                if known := self.get(path.stem):
                    yield known

    def locate(self, folder: str, key: str | None) -> str:
        """See `Harness.locate`."""
        known = self.get(key) if key else None
        if not (known or os.path.isdir(folder)):
            known = next((each for each in self.all() if folder in each.former), None)
        return known.path if known and folder in known.former else folder

    def gone(self) -> Iterator[Project]:
        return (p for p in (*self.all(), *self.unrecorded()) if not os.path.isdir(p.path))

    def save(self, project: Project) -> None:
        """The first write is the whole of a move. Hold the lock."""
        write_private(self._folder / f"{project.key}.json", to_json(project).encode())
        slug = project_slug(Path(project.path))
        if project.key == slug:
            (self._folder / f"{slug}.key").unlink(missing_ok=True)
        else:
            write_private(self._folder / f"{slug}.key", project.key.encode())

    def forget(self, key: str) -> None:
        (self._folder / f"{key}.json").unlink(missing_ok=True)

    @contextmanager
    def locked(self) -> Iterator[None]:
        descriptor = open_private(self._folder / ".lock")
        try:
            while not try_lock(descriptor):
                time.sleep(0.005)
            yield
        finally:
            os.close(descriptor)

    def _recorded_at(self, folder: Path) -> Iterator[Project]:
        keys = filter(None, (self._shortcut(folder), project_slug(folder)))
        return (known for key in keys if (known := self.get(key)) and known.path == str(folder))

    def _shortcut(self, folder: Path) -> str | None:
        try:
            return os.path.basename((self._folder / f"{project_slug(folder)}.key").read_text())
        except (OSError, ValueError):
            return None

    def _recognise(self, folder: Path) -> tuple[Project, str]:
        found, every = identify(folder), list(self.all())
        here = [*self._recorded_at(folder), *(each for each in every if each.path == str(folder))]
        for known in (*here, *every):
            same = known.identity and known.identity.is_of(found)
            if same and (known in here or _has_left(known, folder)):
                return known, ""
        if here:
            # Another folder has taken the path. Unless the first is close by, it is a new clone.
            if not (renamed := _renamed(here[0])):
                return replace(here[0], displaced=here[0].identity), ""
            self.save(here[0].at(renamed))
        elif len(carried := [each for each in every if _was_carried(each, folder, found)]) == 1:
            return carried[0], ""
        for known in every:
            if known.displaced and known.displaced.is_of(found):
                news = f"This folder was at {known.path}, where another now has its data."
                return self._new(folder), f"{news} To take it back: {how_to_adopt(known.path)}"
        return self._new(folder), ""

    def _new(self, folder: Path) -> Project:
        """A shortcut to a record that is damaged still tells the key."""
        key = project_slug(folder)
        if (lost := self._shortcut(folder)) and not self.get(lost):
            key = lost
        return Project(f"{key}+{os.urandom(4).hex()}" if self.get(key) else key, str(folder))

    def _record_earlier_projects(self) -> None:
        """Release 0.1.0 kept no records. Its projects get theirs at once, before any can move."""
        if not any(self._folder.glob("*.json")):
            for known in self.unrecorded():
                with suppress(OSError):
                    self.save(known.at(Path(known.path)))

    def unrecorded(self) -> Iterator[Project]:
        """Those that have sessions, and a key that spells their path."""
        for key in (path.name for path in self._data_dir.glob("sessions/*")):
            path = os.fsdecode(unquote_to_bytes(key))
            if project_slug(Path(path)) == key and not (self._folder / f"{key}.json").exists():
                yield Project(key, path)


def how_to_adopt(folder: str) -> str:
    return f"`harmless adopt {shlex.quote(folder)}`"


def _has_left(known: Project, folder: Path) -> bool:
    """A folder that is mounted twice is still at its first place, and one behind a link is not."""
    with suppress(OSError):
        other_case = known.path.casefold() == str(folder).casefold()
        if os.path.realpath(known.path) == known.path and not other_case:
            return not identify(Path(known.path)).is_of(identify(folder))
    return True


def _was_carried(known: Project, folder: Path, found: Identity) -> bool:
    """Whether it came from another file system, where the inode says nothing."""
    was = known.identity
    if not (was and was.repository == found.repository and was.volume != found.volume):
        return False
    if os.path.lexists(known.path):
        return os.path.realpath(known.path) == str(folder)
    with suppress(OSError):
        above = next(each for each in Path(known.path).parents if each.exists())
        # On a drive that is not mounted the original may well be there still.
        return bool(was.repository) and volume_of(above) == was.volume and not _renamed(known)
    return False


def _renamed(known: Project) -> Path | None:
    """The project's folder, if it lies beside where it was."""
    with suppress(OSError), os.scandir(os.path.dirname(known.path)) as entries:
        for entry in entries:
            was, path = known.identity, Path(entry.path)
            if was and entry.inode() == was.inode and was.is_of(identify(path)):
                return path
    return None
