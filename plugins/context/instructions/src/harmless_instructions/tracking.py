"""Following tool calls into nested folders and the paths of rules."""

import os
from collections.abc import Iterable, Iterator, Sequence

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

from .globs import glob_problem, matches
from .loading import InstructionSettings, Loader
from .passing import listed_in, named_by
from .places import NAMES, RULES, files_in, has_rules

_FOLDERS = StateKey[list[str]]("instructions.folders", list[str], list)
_RULES = StateKey[list[str]]("instructions.rules", list[str], list)
_TRACKER = StateKey["Tracker | None"]("instructions.tracker", object, lambda: None, "process")

_MOST_NOTICES = 5
_MOST_IN_PASSING, _MOST_NAMED = 3, 20


async def load(session: Session) -> Loader:
    loader = Loader(session)
    await loader.load(session.state(_FOLDERS).get(), session.state(_RULES).get())
    return loader


class Tracker:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._waiting: dict[str, tuple[str, tuple[str, ...]]] | None = None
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
        self._waiting = {
            entry.path: (os.path.join(loader.bases[entry.path], ""), entry.globs)
            for entry in entries
            if entry.status == "waiting"
        }
        # The files may have changed since, or the branch.
        self._seen.clear()
        for entry in [entry for entry in entries if entry.problem][:_MOST_NOTICES]:
            self._tell(entry.path + " is skipped" * (entry.status == "skipped"), entry.problem)
        is_chosen = self._session.harness.source_of("instructions.claude_md") != "default"
        if not is_chosen and (names := ", ".join(await loader.left_out())):
            self._say(
                f"{names}: left out, as the model is not Claude. To send such files to any model, "
                "run `harmless config set instructions.claude_md always`."
            )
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
                    await self._meet(path, real=path == effect.path)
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
        fallbacks = self._session.harness.settings(InstructionSettings).fallback_names
        for path in (path for path in paths if path.startswith(root)):
            relative = path.removeprefix(root)
            innermost = relative if os.path.isdir(path) else os.path.dirname(relative)
            unseen = self._unseen_folders(root, innermost)
            folders += [f for f in unseen if files_in(cwd / f, fallbacks) or has_rules(cwd / f)]
        return folders

    async def _meet(self, path: str, *, real: bool) -> None:
        if real and (folders := self._instructed([path])):
            self._add(_FOLDERS, folders)
            if any(has_rules(self._session.cwd / folder) for folder in folders):
                await self.sections()  # One of those rules may be about this very file.
        if self._waiting and not os.path.isdir(path):
            self._add(_RULES, list(self._rules_for(path)))
        self._seen.add(path)

    def _unseen_folders(self, root: str, folder: str) -> Iterator[str]:
        while folder and (key := f"{root}{folder}/") not in self._seen:
            self._seen.add(key)
            # Their files belong to the folder above.
            if os.path.basename(folder) not in (".harmless", ".claude"):
                yield folder
            folder = os.path.dirname(folder)

    def _rules_for(self, path: str) -> Iterator[str]:
        for name, (base, globs) in (self._waiting or {}).items():
            if problem := glob_problem(globs):
                self._tell(name, problem)
            if path.startswith(base) and matches(globs, path.removeprefix(base)):
                yield name

    def _add(self, key: StateKey[list[str]], names: list[str]) -> None:
        state = self._session.state(key)
        if names and not set(names).issubset(known := state.get()):
            state.set(sorted({*known, *names}))
            self._session.refresh()

    def _tell(self, subject: str, problem: str) -> None:
        self._say(f"{subject}: {problem}. See `harmless instructions`.")

    def _say(self, text: str) -> None:
        if text not in self._told and self._session.parent is None:
            self._told.add(text)
            self._session.emit(Notice(text))


def _is_instruction_file(path: str) -> bool:
    return os.path.basename(path) in NAMES or f"/{RULES}/" in path
