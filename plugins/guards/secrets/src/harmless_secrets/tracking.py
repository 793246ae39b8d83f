"""Keeping stand-ins out of git, which would later put one in the real file's place."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from harmless_hookspecs import Harness, is_inside
from harmless_plumbing import common_git_folder, file_stamp, git_folder
from harmless_process import GitError, GitReader, repository_root

from .files import read_text

_WHY = "\n# Only in the sandbox, which shows these files with masks. Git does not ignore them.\n"
_LITERAL = str.maketrans({"\n": "?", "\r": "?"} | {each: f"\\{each}" for each in "\\*?[ "})


class Tracking:
    """Only repositories that a command could commit to count."""

    def __init__(self, harness: Harness, roots: Collection[str]) -> None:
        self._harness, self._roots = harness, roots
        self._tracked: dict[str, bool] = {}
        self._staged_with_masks: set[str] = set()
        self._unignored: dict[Path, tuple[object, set[str]]] = {}

    def doubt(self) -> None:
        """Once untracked, always so: `git add` must not be a way for a command to get at a file."""
        self._tracked = {path: False for path, yes in self._tracked.items() if not yes}

    async def untracked(self, paths: Collection[str]) -> list[str]:
        new = [path for path in paths if path not in self._tracked]
        # One that is staged with a mask in it was added by a command that saw the stand-in.
        search = "grep", "--cached", "--no-color", "-zLF", "-e", "[masked:", "-e", "%5Bmasked"
        tracked = set()
        for top, names in self._by_repository(new).items():
            tracked |= {os.path.join(top, name) for name in await self._ask(top, search, names)}
            self._staged_with_masks |= _listed(f"{git_folder(top)}/index", top, names) - tracked
        self._tracked |= {path: path in tracked for path in new}
        return [path for path in paths if not self._tracked.get(path)]

    async def excludes(self, paths: Iterable[str]) -> dict[str, bytes]:
        """Stand-ins for `info/exclude`, where git would not pass over these files without one."""
        found: dict[str, str] = {}
        for top, names in self._by_repository(paths).items():
            exclude = os.path.realpath(f"{common_git_folder(top)}/info/exclude")
            rules = {f"{top}/{up}/.gitignore" for name in names for up in Path(name).parents}
            terms = names, {path: file_stamp(path) for path in (exclude, *rules)}
            if top not in self._unignored or self._unignored[top][0] != terms:
                listing = "ls-files", "-z", "--others", "--exclude-standard"
                self._unignored[top] = terms, await self._ask(top, listing, names)
            if loose := sorted(self._unignored[top][1]):
                lines = "".join(f"/{name.translate(_LITERAL)}\n" for name in loose)
                found[exclude] = found.get(exclude, read_text(exclude) + _WHY) + lines
        return {path: os.fsencode(text) for path, text in found.items()}

    def staged(self, paths: Iterable[str], new_index: str, index: str) -> list[str]:
        """Those that are listed in a command's `new_index`, unless the user had staged them."""
        folder, name = os.path.split(index)
        if "/.git/" not in index or not name.startswith(("index", "next-index")):
            return []
        staged: set[str] = set()
        for top, names in self._by_repository(paths).items():
            if folder == str(git_folder(top)):
                listed, before = _listed(new_index, top, names), f"{folder}/index"
                if new_index == before:
                    self._staged_with_masks |= listed
                staged |= listed - (_listed(before, top, names) - self._staged_with_masks)
        return sorted(staged)

    def _by_repository(self, paths: Iterable[str]) -> dict[Path, list[str]]:
        names: dict[Path, list[str]] = {}
        for path in paths:
            top = None if "/.git/" in path else repository_root(Path(path).parent)
            if top and any(is_inside(top, [r]) or is_inside(r, [top]) for r in self._roots):
                names.setdefault(top, []).append(os.path.relpath(path, top))
        return names

    async def _ask(self, top: Path, command: tuple[str, ...], names: list[str]) -> set[str]:
        """No name if git fails."""
        with suppress(GitError):
            git = GitReader(top, top, self._harness.child_environment())
            wanted = (f":(literal){name}" for name in names)
            output, _ = await git.read(*command, "--", *wanted, limit=10_000_000)
            return set(os.fsdecode(output).split("\0")) - {""}
        return set()


def _listed(index: str, top: Path, names: list[str]) -> set[str]:
    """An entry of an index ends with the length of its name, the name and a NUL."""
    with suppress(OSError):
        data = Path(index).read_bytes() if os.path.isfile(index) else b""
        ends = {name: len(raw := os.fsencode(name)).to_bytes(2) + raw + b"\0" for name in names}
        return {os.path.join(top, name) for name in names if ends[name] in data}
    return set()
