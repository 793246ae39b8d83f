"""The sessions on disk."""

import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from harmless_hookspecs import ConfigError, HarmlessError, SessionSummary, StoredSession, replace

from ..projects import how_to_adopt
from ..storage import timestamp
from .entries import Entry, Header, StateChange
from .following import PROJECT
from .history import History, unknown_outcome
from .log import LOG_NAME, Log, read_log
from .mailbox import peek
from .state import TITLE
from .summaries import read_summary, summarise, write_summary

if TYPE_CHECKING:
    from ..harness import Harness

# A shorter start of an id may as well be somebody's name for a session, such as "db".
_SURELY_AN_ID = 8
_WHOLE_ID = re.compile("[0-9a-f-]{36}")


class NoSession(ConfigError):
    pass


class Store:
    def __init__(self, harness: "Harness") -> None:
        self._harness, data_dir = harness, harness.data_dir
        self._project, self._scrub = harness.project, harness.scrub
        self._root = data_dir / "sessions"
        self._unstored = data_dir / "unstored" / "sessions"
        self.keeps = True
        """If not, a new session's log stays in memory, and its folder goes when it closes."""

    @property
    def _own(self) -> Path:
        return self._root / self._harness.project_key

    def create(
        self, parent: str | None = None, *, background: bool = False, session_id: str | None = None
    ) -> Log:
        place = self._own if self.keeps else self._unstored
        place.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.keeps:
            self._sweep()
        log = Log(place / (session_id or str(uuid.uuid4())), stored=self.keeps)
        log.append(
            Header(log.folder.name, str(self._project), timestamp(), parent, background=background)
        )
        return log

    def free_id(self, typed: str) -> str:
        """An id that the user chose for a new session."""
        try:
            session_id = str(uuid.UUID(typed))
        except ValueError:
            raise ConfigError(f"A session's id is a UUID, which {typed!r} is not.") from None
        if any(self._root.glob(f"*/{session_id}")):
            raise ConfigError(f"Session {session_id} exists. Resume it, or choose another id.")
        return session_id

    def copy(
        self,
        history: History,
        before: str | None,
        parent: str | None = None,
        session_id: str | None = None,
    ) -> Log:
        if before is not None:
            history.require_turn(before)
        log = self.create(parent, session_id=session_id)
        if history.header and history.header.cwd != str(self._project):
            log.append(StateChange(PROJECT.name, history.header.cwd))
        inherited = [state for state in history.session_state.values() if state.inherited]
        for entry in (*inherited, *history.before(before)):
            log.append(entry)
        for call in list(log.history.open_calls):
            log.append(unknown_outcome(call))
        self.save_summary(log)
        return log

    def take_in(self, session_id: str, created_at: str, entries: Iterable[Entry]) -> Log:
        """A new session that is stored whole or not at all."""
        self._unstored.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._sweep()
        log = Log(self._unstored / session_id, stored=self.keeps)
        with ExitStack() as closer:
            closer.callback(log.close)
            for entry in (Header(session_id, str(self._project), created_at), *entries):
                log.append(entry)
            if not self.keeps:
                closer.pop_all()
                return log
            self._root.mkdir(mode=0o700, exist_ok=True)
            self._own.mkdir(mode=0o700, exist_ok=True)
            log.folder.rename(self._own / session_id)
        self.save_summary(log := Log(self._own / session_id))
        return log

    def ids(self) -> set[str]:
        """Of every project."""
        folders = (folder for project in self._projects(True) for folder in _folders(project))
        return set(map(os.path.basename, folders))

    def find(self, reference: str, *, all_projects: bool = False, strays: bool = False) -> Path:
        """The folder of the one session that has this title or id, or whose id starts like this.

        `strays` are the sessions of other projects whose folders are gone.
        """
        if reference.lower() == "latest":
            return self.latest()
        start = reference.lower()
        if _WHOLE_ID.fullmatch(start):
            # Without listing any folder, so that reading each of thousands stays linear.
            for project in chain([self._own], self._root.glob("*") if all_projects else ()):
                if (project / start).is_dir():
                    return project / start
        by_id = [
            folder
            for project in self._projects(all_projects)
            for folder in _folders(project, start)
            if start
        ]
        found = by_id if len(start) >= _SURELY_AN_ID else []
        found = found or self._titled(reference, [self._own]) or by_id
        if not found and all_projects:
            found = self._titled(reference, self._projects(all_projects))
        if len(found) == 1:
            return Path(found[0])
        if found:
            names = ", ".join(map(os.path.basename, found[:5]))
            if found == by_id:
                raise ConfigError(f"{reference!r} starts several ids: {names}. Give more of it.")
            raise ConfigError(f"Several sessions are named {reference!r}: {names}. Give an id.")
        if not all_projects:
            return self._elsewhere(self.find(reference, all_projects=True), strays=strays)
        raise NoSession(f"There is no session {reference!r} under {self._root}.")

    def latest(self) -> Path:
        for summary in self.summaries():
            if summary.parent is None and not summary.background:
                return self._own / summary.id
        raise NoSession(
            f"{self._project} has no session to continue. Start one without -c.{self._origin()}"
        )

    def summaries(self, *, all_projects: bool = False) -> Iterator[SessionSummary]:
        return (summary for _, summary in self._newest_first(self._projects(all_projects)))

    def save_summary(self, log: Log) -> None:
        if log.stored:
            write_summary(log.folder, log.history, self._scrub)

    def read(self, folder: Path, history: History | None = None) -> StoredSession:
        # The inbox first, so that a message on its way into the log is in one or the other.
        inbox = peek(folder)
        history = history or read_log(folder)[0]
        return StoredSession(
            _placed(summarise(folder, history, self._scrub), self._place(folder.parent)),
            folder,
            tuple(history.transcript),
            tuple(history.turns),
            tuple(history.spending),
            tuple(message for message in inbox if message.id not in history.received),
        )

    def rename(self, folder: Path, title: str) -> None:
        with closing(Log(folder)) as log:
            before = log.path.stat()
            log.append(StateChange(TITLE.name, title, TITLE.scope))
            # Tidying up must not change which session -c continues.
            os.utime(log.path, ns=(before.st_atime_ns, before.st_mtime_ns))
            self.save_summary(log)

    def delete(self, folder: Path) -> None:
        """All of a family is locked before any of it goes."""
        children: dict[str | None, list[Path]] = {}
        for other, summary in self._newest_first([folder.parent]):
            children.setdefault(summary.parent, []).append(Path(other))
        family = [folder]
        for member in family:
            family += children.pop(member.name, [])
        with ExitStack() as locks:
            for member in family:
                locks.enter_context(closing(Log(member)))
            for member in reversed(family):
                shutil.rmtree(member)

    def hand_to(self, key: str) -> None:
        """Give another project all of this one's sessions, unless one is open."""
        folders = [Path(folder) for folder in _folders(self._own) if os.path.isdir(folder)]
        for folder in folders:
            Log(folder).close()
        (self._root / key).mkdir(mode=0o700, parents=True, exist_ok=True)
        for folder in folders:
            folder.rename(self._root / key / folder.name)

    def _place(self, sessions: Path) -> str | None:
        """Where the project of a folder of sessions is now. Their headers say where it was."""
        if sessions == self._own:
            return str(self._project)
        with suppress(HarmlessError):
            return known.path if (known := self._harness.projects.get(sessions.name)) else None
        return None

    def _elsewhere(self, folder: Path, *, strays: bool) -> Path:
        found = _placed(read_summary(str(folder), self._scrub), self._place(folder.parent))
        owner = found.cwd if found.has_project else "a chat with no project"
        if not found.has_project or (os.path.isdir(owner) and owner != str(self._project)):
            hint = self._origin() if folder.parent.name == self._harness.record.origin else ""
            raise ConfigError(f"Session {found.id} belongs to {owner}. Resume it there.{hint}")
        if strays:
            return folder
        raise ConfigError(
            f"Session {found.id} belongs to a folder that is no longer at {owner}.\n"
            f"If this is that project, bring all of its data here: {how_to_adopt(owner)}\n"
            f"Or go on here in a copy: `harmless --resume {found.id} --fork-session`"
        )

    def advice_to_adopt(self) -> str:
        """Empty, unless the first start here found a project that this one may be."""
        if (key := self._harness.record.origin) and _folders(self._root / key):
            place = self._place(self._root / key) or str(self._project)
            return f"If this is the project of {place}, run {how_to_adopt(place)}."
        return ""

    def _origin(self) -> str:
        """That advice, or a hint if a project is gone that had this one's name or lay beside it."""
        if advice := self.advice_to_adopt():
            return f" {advice}"
        for known in self._harness.projects.gone():
            was = Path(known.path)
            alike = was.name == self._project.name or was.parent == self._project.parent
            if alike and _folders(self._root / known.key):
                return f" If it was at {was}, which is gone, run {how_to_adopt(known.path)}."
        return ""

    def _sweep(self) -> None:
        """Of a run that was killed, there may be long results that were set aside."""
        for folder in map(Path, _folders(self._unstored)):
            with suppress(OSError, HarmlessError):
                if (folder / "owner").exists():  # Or it is being made.
                    with closing(Log(folder)):
                        shutil.rmtree(folder)

    def _projects(self, all_projects: bool) -> list[Path]:
        return list(self._root.glob("*")) if all_projects else [self._own]

    def _titled(self, title: str, projects: list[Path]) -> list[str]:
        wanted = title.strip().casefold()
        return [
            folder
            for folder, summary in self._newest_first(projects)
            if wanted and summary.parent is None and summary.title.casefold() == wanted
        ]

    def _newest_first(self, projects: list[Path]) -> Iterator[tuple[str, SessionSummary]]:
        changed, places = {}, {str(project): self._place(project) for project in projects}
        for project in projects:
            for folder in _folders(project):
                with suppress(OSError):
                    changed[folder] = os.stat(f"{folder}/{LOG_NAME}").st_mtime_ns
        for folder in sorted(changed, key=changed.__getitem__, reverse=True):
            # One session that is unreadable, or was just deleted, must not hide the rest.
            with suppress(OSError, HarmlessError):
                if (summary := read_summary(folder, self._scrub)).updated_at:
                    yield folder, _placed(summary, places[os.path.dirname(folder)])


def _placed(summary: SessionSummary, place: str | None) -> SessionSummary:
    return summary if place in (None, summary.cwd) else replace(summary, cwd=place)


def _folders(project: Path, start: str = "") -> list[str]:
    try:
        return [f"{project}/{name}" for name in os.listdir(project) if name.startswith(start)]
    except (FileNotFoundError, NotADirectoryError):
        return []
