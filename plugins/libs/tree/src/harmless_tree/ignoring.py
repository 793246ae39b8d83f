"""What git would ignore, inside a repository or not."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from harmless_hookspecs import Value, is_inside, replace
from harmless_plumbing import common_git_folder, real_path

from .globs import Parts, PathGlob
from .repositories import Repository

_LARGEST_FILE = 200_000
_LONGEST_LINE = 1000


class _IgnoreFile:
    def __init__(self, text: str, depth: int) -> None:
        self._depth = depth
        self._rules: list[tuple[PathGlob, bool, bool]] = []
        for line in reversed(text.split("\n")):
            kept = line.rstrip(" ")
            line = line[: len(kept) + 1] if kept.endswith("\\") else kept
            glob = line.removeprefix("!").removesuffix("/")
            if glob.strip("/") and not line.startswith(("#", "./")) and len(line) <= _LONGEST_LINE:
                self._rules.append((PathGlob(glob), line.endswith("/"), not line.startswith("!")))
        # Most names match no rule, and one regex finds that out.
        self._any_name = re.compile("|".join(glob.last_name for glob, _, _ in self._rules))

    def verdict(self, parts: Parts, is_folder: bool) -> bool | None:
        if self._any_name.match(parts[-1]):
            for glob, folders_only, ignores in self._rules:
                if (is_folder or not folders_only) and glob.matches(parts[self._depth :]):
                    return ignores
        return None


class Ignores(Value, frozen=True):
    """The rules that hold in one folder. Paths are given as the parts of an absolute path."""

    users_file: Path
    files: tuple[_IgnoreFile, ...] = ()
    repository: Repository | None = None
    everything: bool = False
    """The folder itself is ignored, and is entered for its tracked files."""

    def hides(self, parts: Parts, is_folder: bool) -> bool:
        if self.everything:
            return True
        for file in self.files:
            if (verdict := file.verdict(parts, is_folder)) is not None:
                return verdict
        return False

    def entering(self, folder: Parts, names: Collection[str]) -> "Ignores":
        """The rules in a folder that holds these names. A nested repository starts afresh."""
        ignores = self
        if ".git" in names and not self.everything:
            own = _read(common_git_folder(Path(*folder)) / "info/exclude", folder)
            files = own + _read(self.users_file, folder)
            ignores = Ignores(self.users_file, files, Repository(folder))
        if ".gitignore" in names:
            files = _read(Path(*folder, ".gitignore"), folder) + ignores.files
            ignores = replace(ignores, files=files)
        return ignores


def top_of(root: Path, workspace: Path) -> Path:
    """Where the rules for a folder start: its repository's root, or else the workspace's."""
    repositories = (up for up in (root, *root.parents) if os.path.lexists(up / ".git"))
    return next(repositories, workspace if is_inside(root, [workspace]) else root)


def inherited(root: Path, top: Path, users_file: Path) -> Ignores:
    """The rules from above a folder."""
    users_file = real_path(users_file)
    ignores = Ignores(users_file, _read(users_file, top.parts))
    for depth in range(len(top.parts), len(root.parts)):
        folder = root.parts[:depth]
        names = (".git", ".gitignore") if folder == top.parts else (".gitignore",)
        ignores = ignores.entering(folder, names)
        if ignores.hides(root.parts[: depth + 1], is_folder=True):
            ignores = Ignores(users_file)  # Whoever names an ignored folder wants to see inside it.
    return ignores


def _read(path: Path, folder: Parts) -> tuple[_IgnoreFile, ...]:
    try:
        if path.is_symlink() or not path.is_file():
            return ()
        with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
            return (_IgnoreFile(file.read(_LARGEST_FILE), len(folder)),)
    except OSError:
        return ()
