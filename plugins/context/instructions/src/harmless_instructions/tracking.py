"""Following tool calls into nested folders and the paths of rules."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from harmless_hookspecs import Effect, Notice, Read, Section, Session, StateKey, Write

from .loading import Loader
from .places import NAMES, RULES, files_in

_FOLDERS = StateKey[list[str]]("instructions.folders", list[str], list)
_RULES = StateKey[list[str]]("instructions.rules", list[str], list)
_TRACKER = StateKey["Tracker | None"]("instructions.tracker", object, lambda: None, "process")

_MOST_NOTICES = 5
_MOST_EXPANSIONS = 1000
_LONGEST_SPELT_OUT = 50_000
# Matching takes time to the power of this.
_MOST_WILDCARDS = 7


async def load(session: Session) -> Loader:
    loader = Loader(session)
    await loader.load(session.state(_FOLDERS).get(), session.state(_RULES).get())
    return loader


def glob_problem(globs: Sequence[str]) -> str:
    found = unusable(globs)
    return (
        f"the glob {found[0][:80]!r} is invalid or too complex, and matches nothing"
        if found
        else ""
    )


class Tracker:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._waiting: dict[str, tuple[str, ...]] | None = None
        self._seen: set[str] = set()
        self._told: set[str] = set()

    @classmethod
    def of(cls, session: Session) -> "Tracker":
        state = session.state(_TRACKER)
        if (tracker := state.get()) is None:
            state.set(tracker := cls(session))
        return tracker

    async def sections(self) -> list[Section]:
        loader = await load(self._session)
        entries = loader.report()
        self._waiting = {e.path: e.globs for e in entries if e.status == "waiting"}
        # The files may have changed since, or the branch.
        self._seen.clear()
        for entry in [entry for entry in entries if entry.problem][:_MOST_NOTICES]:
            self._tell(entry.path + " is skipped" * (entry.status == "skipped"), entry.problem)
        return loader.sections

    async def touch(self, effects: Sequence[Effect]) -> None:
        if self._waiting is None:
            await self.sections()
        for effect in effects:
            if not isinstance(effect, Read | Write):
                continue
            if isinstance(effect, Write) and _is_instruction_file(effect.path):
                self._seen.clear()
                self._session.refresh()
            for path in filter(None, (effect.path, effect.link)):
                if path not in self._seen:
                    self._meet(path, real=path == effect.path)

    def _meet(self, path: str, *, real: bool) -> None:
        cwd = self._session.cwd
        root = os.path.join(cwd, "")
        if path.startswith(root):
            relative, is_folder = path.removeprefix(root), os.path.isdir(path)
            if real:
                innermost = relative if is_folder else os.path.dirname(relative)
                unseen = self._unseen_folders(root, innermost)
                self._add(_FOLDERS, [folder for folder in unseen if files_in(cwd / folder)])
            if not is_folder:
                self._add(_RULES, list(self._rules_for(relative)))
        self._seen.add(path)

    def _unseen_folders(self, root: str, folder: str) -> Iterator[str]:
        while folder and (key := f"{root}{folder}/") not in self._seen:
            self._seen.add(key)
            # Its HARMLESS.md belongs to the folder above.
            if os.path.basename(folder) != ".harmless":
                yield folder
            folder = os.path.dirname(folder)

    def _rules_for(self, path: str) -> Iterator[str]:
        for name, globs in (self._waiting or {}).items():
            if problem := glob_problem(globs):
                self._tell(name, problem)
            if matches(globs, path):
                yield name

    def _add(self, key: StateKey[list[str]], names: list[str]) -> None:
        state = self._session.state(key)
        if names and not set(names).issubset(known := state.get()):
            state.set(sorted({*known, *names}))
            self._session.refresh()

    def _tell(self, subject: str, problem: str) -> None:
        text = f"{subject}: {problem}. See `harmless instructions`."
        if text not in self._told and self._session.parent is None:
            self._told.add(text)
            self._session.emit(Notice(text))


def _is_instruction_file(path: str) -> bool:
    return os.path.basename(path) in NAMES or f"/{RULES}/" in path


def matches(globs: Iterable[str], path: str) -> bool:
    return any(pattern.match(path) for glob in globs for pattern in _compiled(glob))


def unusable(globs: Iterable[str]) -> list[str]:
    """Those that are invalid or too complex. They match nothing, and the others still work."""
    return [glob for glob in globs if not _compiled(glob)]


@lru_cache(maxsize=4096)
def _compiled(text: str) -> tuple[re.Pattern[str], ...]:
    from wcmatch import glob  # noqa: PLC0415

    text = text.removeprefix("./").lstrip("/") + "**" * text.endswith("/")
    flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB
    if not (limit := min(_MOST_EXPANSIONS, _LONGEST_SPELT_OUT // max(len(text), 1))):
        return ()
    try:
        sources, _ = glob.translate(text, flags=flags, limit=limit)
        if any(source.count("*?") > _MOST_WILDCARDS for source in sources):
            return ()
        return tuple(map(re.compile, sources))
    except Exception:  # wcmatch does not export the exception for its limit.
        return ()
