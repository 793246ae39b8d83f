"""Following tool calls into nested folders and the paths of rules."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from harmless_hookspecs import (
    Effect,
    Notice,
    Read,
    Run,
    Section,
    Session,
    StateKey,
    Write,
    printable,
)

from .loading import Loader
from .passing import listed_in, named_by
from .places import NAMES, RULES, files_in

_FOLDERS = StateKey[list[str]]("instructions.folders", list[str], list)
_RULES = StateKey[list[str]]("instructions.rules", list[str], list)
_TRACKER = StateKey["Tracker | None"]("instructions.tracker", object, lambda: None, "process")

_MOST_NOTICES = 5
_MOST_IN_PASSING, _MOST_NAMED = 3, 20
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
        self._named: set[str] = set()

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

    async def touch(self, effects: Sequence[Effect], output: str) -> None:
        if self._waiting is None:
            await self.sections()
        base = None
        for effect in effects:
            if isinstance(effect, Run):
                paths, base = named_by(effect)
                self._add(_FOLDERS, self._instructed(paths))
            if not isinstance(effect, Read | Write):
                continue
            if len(effects) == 1 and "/" in output and os.path.isdir(effect.path):
                base = str(self._session.resolve("."))
            if isinstance(effect, Write) and _is_instruction_file(effect.path):
                self._seen.clear()
                self._session.refresh()
            for path in filter(None, (effect.path, effect.link)):
                if path not in self._seen:
                    self._meet(path, real=path == effect.path)
        if base and "/" in output:
            self._pass_through(listed_in(output, base))

    def _pass_through(self, paths: Iterable[str]) -> None:
        """A search of a whole monorepo would fill the window, so many files are only named."""
        seen = set(self._seen)
        folders = sorted(set(self._instructed(paths)) - set(self._session.state(_FOLDERS).get()))
        if len(folders) <= _MOST_IN_PASSING:
            self._add(_FOLDERS, folders)
            return
        self._seen = seen
        if new := [folder for folder in folders if folder not in self._named][:_MOST_NAMED]:
            self._named.update(new)
            names = printable(", ".join(new))
            self._session.post(
                f"These folders have instructions, sent once you work there: {names}"
            )

    def _instructed(self, paths: Iterable[str]) -> list[str]:
        """The folders not met before, on the way to these paths, that have instruction files."""
        cwd = self._session.cwd
        root, folders = os.path.join(cwd, ""), []
        for path in (path for path in paths if path.startswith(root)):
            relative = path.removeprefix(root)
            innermost = relative if os.path.isdir(path) else os.path.dirname(relative)
            folders += [f for f in self._unseen_folders(root, innermost) if files_in(cwd / f)]
        return folders

    def _meet(self, path: str, *, real: bool) -> None:
        if real:
            self._add(_FOLDERS, self._instructed([path]))
        if self._waiting and not os.path.isdir(path):
            root = os.path.join(self._session.cwd, "")
            if path.startswith(root):
                self._add(_RULES, list(self._rules_for(path.removeprefix(root))))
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
