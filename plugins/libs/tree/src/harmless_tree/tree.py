"""The files under a folder, in order. Both tools and both engines use this one walk."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from pathlib import Path

from harmless_hookspecs import Session, ToolError, is_inside, one_line, replace
from harmless_plumbing import real_path
from harmless_process import GitError

from .globs import Parts, Selection
from .ignoring import Ignores, inherited, top_of
from .repositories import Repository, users_ignore_file

# A batch has to fit on a command line, and an abort waits for the walk's thread to give one.
_BATCH_CHARACTERS = 60_000
_BATCH_SECONDS = 0.25


class Tree:
    """Gives paths from `base`, which is the folder searched, or the folder of the one file."""

    def __init__(self, session: Session, path: str, selection: Selection) -> None:
        self.root = session.resolve(path or ".")
        self._session, self._workspace = session, session.cwd
        self._selection = selection
        self.unreadable = False
        self.git_problem = ""
        """Why files that are tracked though ignored may be missing."""
        _check(self.root, path, self._workspace)
        self.base = self.root if self.root.is_dir() else self.root.parent
        inside = is_inside(self.base, [self._workspace])
        start = self.base.relative_to(self._workspace) if inside else self.base
        self._prefix = os.path.join(start, "") if start.parts else ""

    def shown(self, name: str) -> str:
        """The path as the model would give it to another tool."""
        return (self._prefix + name).replace("\n", "\\n")

    async def batches(self) -> AsyncIterator[list[str]]:
        if self.root != self.base:
            yield [self.root.name]
            return
        top = top_of(self.root, self._workspace)
        walk = self._walk(top, await users_ignore_file(self._session, top))
        more: Repository | bool = True
        while more:
            batch, more = await asyncio.to_thread(_next_batch, walk)
            if isinstance(more, Repository):
                try:
                    await more.load(self._session)
                except GitError as error:
                    self.git_problem = one_line(str(error), 200)
            if batch or not more:
                yield batch

    def _walk(self, top: Path, users_file: Path) -> Iterator[str | Repository | None]:
        """Also yields a repository that it needs loaded, and None for whatever it passes over.

        Its caller can so watch the clock.
        """
        start = self.root.parts
        stack = [self._open(start, inherited(self.root, top, users_file))]
        while stack:
            folder, ignores, entries = stack[-1]
            if (entry := next(entries, None)) is None:
                stack.pop()
                continue
            parts, found = (*folder, entry.name), None
            below, repository = parts[len(start) :], ignores.repository
            with suppress(OSError):
                is_folder = entry.is_dir(follow_symlinks=False)
                wanted = (self._selection.enters if is_folder else self._selection.takes)(below)
                if wanted and ignores.hides(parts, is_folder):
                    if repository and not repository.loaded:
                        yield repository
                    wanted = bool(repository and repository.tracks(parts))
                    if is_folder and repository and repository.tracks_under(parts):
                        stack.append(self._open(parts, replace(ignores, everything=True)))
                    ignores = replace(ignores, everything=False)  # For a submodule.
                if wanted and is_folder:
                    stack.append(self._open(parts, ignores))
                elif wanted and self._is_own_file(entry):
                    found = "/".join(below)
            yield found

    def _open(
        self, folder: Parts, ignores: Ignores
    ) -> tuple[Parts, Ignores, Iterator[os.DirEntry[str]]]:
        try:
            with os.scandir(os.path.join(*folder)) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError:
            self.unreadable, entries = True, {}
        kept = (entries[name] for name in sorted(entries) if name.lower() != ".git")
        return folder, ignores.entering(folder, entries), kept

    def _is_own_file(self, entry: os.DirEntry[str]) -> bool:
        """Not a pipe or a device, nor a link that leads out of the tree."""
        if not entry.is_symlink():
            return entry.is_file()
        target = real_path(entry)
        return is_inside(target, [self.root]) and not _in_git(target, self.root) and entry.is_file()


def _next_batch(walk: Iterator[str | Repository | None]) -> tuple[list[str], Repository | bool]:
    batch: list[str] = []
    size, deadline = 0, time.monotonic() + _BATCH_SECONDS
    for name in walk:
        if isinstance(name, Repository):
            return batch, name
        if name:
            batch.append(name)
            size += len(name) + 3
        if size > _BATCH_CHARACTERS or time.monotonic() > deadline:
            return batch, True
    return batch, False


def _in_git(path: Path, start: Path) -> bool:
    below = path.relative_to(start) if is_inside(path, [start]) else path
    return ".git" in map(str.lower, below.parts)


def _check(root: Path, given: str, workspace: Path) -> None:
    if not root.exists():
        raise ToolError(
            f"there is no file or folder {given!r}. Paths start from {workspace}, "
            "and take no wildcards."
        )
    if not (root.is_dir() or root.is_file()):
        raise ToolError(f"{given} is a pipe, a socket or a device, which cannot be searched.")
    if _in_git(root, workspace):
        raise ToolError("a repository's .git folder is never searched. Use git commands.")
