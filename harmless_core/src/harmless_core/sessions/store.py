"""The sessions on disk."""

import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from itertools import chain
from pathlib import Path

from harmless_hookspecs import ConfigError, HarmlessError, SessionSummary, StoredSession

from ..folders import project_slug
from ..storage import timestamp
from .entries import Header, StateChange
from .history import History, unknown_outcome
from .log import LOG_NAME, Log, read_log
from .mailbox import peek
from .state import TITLE
from .summaries import Scrub, read_summary, summarise, write_summary

# A shorter start of an id may as well be somebody's name for a session, such as "db".
_SURELY_AN_ID = 8
_WHOLE_ID = re.compile("[0-9a-f-]{36}")


class Store:
    def __init__(self, data_dir: Path, project: Path, scrub: Scrub) -> None:
        self._project, self._scrub = project, scrub
        self._root = data_dir / "sessions"
        self._own = self._root / project_slug(project)
        self._unstored = data_dir / "unstored" / "sessions"
        self.keeps = True
        """If not, a new session's log stays in memory, and its folder goes when it closes."""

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
        inherited = [state for state in history.session_state.values() if state.inherited]
        for entry in (*inherited, *history.before(before)):
            log.append(entry)
        for call in list(log.history.open_calls):
            log.append(unknown_outcome(call))
        self.save_summary(log)
        return log

    def find(self, reference: str, *, all_projects: bool = False) -> Path:
        """The folder of the one session that has this title or id, or whose id starts like this."""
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
            elsewhere = read_summary(str(self.find(reference, all_projects=True)), self._scrub)
            owner = elsewhere.cwd if elsewhere.has_project else "a chat with no project"
            raise ConfigError(f"Session {elsewhere.id} belongs to {owner}. Resume it there.")
        raise ConfigError(f"There is no session {reference!r} under {self._root}.")

    def latest(self) -> Path:
        for summary in self.summaries():
            if summary.parent is None and not summary.background:
                return self._own / summary.id
        raise ConfigError(f"{self._project} has no session to continue. Start one without -c.")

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
            summarise(folder, history, self._scrub),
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
        changed = {}
        for project in projects:
            for folder in _folders(project):
                with suppress(OSError):
                    changed[folder] = os.stat(f"{folder}/{LOG_NAME}").st_mtime_ns
        for folder in sorted(changed, key=changed.__getitem__, reverse=True):
            # One session that is unreadable, or was just deleted, must not hide the rest.
            with suppress(OSError, HarmlessError):
                if (summary := read_summary(folder, self._scrub)).updated_at:
                    yield folder, summary


def _folders(project: Path, start: str = "") -> list[str]:
    try:
        return [f"{project}/{name}" for name in os.listdir(project) if name.startswith(start)]
    except (FileNotFoundError, NotADirectoryError):
        return []
