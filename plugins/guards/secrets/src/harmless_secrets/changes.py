"""What confined commands do with stand-ins, whose masks must never pass for the real values.

They are kept out of git, which would later put one in the real file's place.
"""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from harmless_hookspecs import Change, Harness, ToolError, is_inside
from harmless_plumbing import common_git_folder, file_stamp, git_folder
from harmless_process import GitError, GitReader, repository_root

from .files import read_text

_WHY = "\n# Only in the sandbox, which shows these files with masks. Git does not ignore them.\n"
_LITERAL = str.maketrans({"\n": "?", "\r": "?"} | {each: f"\\{each}" for each in "\\*?[ "})
_MOST_READ, _MOST_NAMED = 200, 10
_MASK = r"\[masked:[^]\n]+]|%5Bmasked%3A\S+?%5D"
_KEY_ENDINGS = ".key", ".pem", ".p8", "rsa", "dsa", "ed25519"
_IN_GIT = (
    "Git sees {} with masks, and a checkout would put those over the real secrets. Keep it out of "
    "git: add it to .gitignore, and if it is staged or stashed, take it out (`git rm --cached`)."
)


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
            self._staged_with_masks |= _in_index(f"{git_folder(top)}/index", top, names) - tracked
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
                listed, before = _in_index(new_index, top, names), f"{folder}/index"
                if new_index == before:
                    self._staged_with_masks |= listed
                staged |= listed - (_in_index(before, top, names) - self._staged_with_masks)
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


def _in_index(index: str, top: Path, names: list[str]) -> set[str]:
    """An entry of an index ends with the length of its name, the name and a NUL."""
    with suppress(OSError):
        data = Path(index).read_bytes() if os.path.isfile(index) else b""
        ends = {name: len(raw := os.fsencode(name)).to_bytes(2) + raw + b"\0" for name in names}
        return {os.path.join(top, name) for name in names if ends[name] in data}
    return set()


class Changes:
    def __init__(self, git: Tracking) -> None:
        self.stand_ins: dict[str, bytes] = {}
        self._git = git
        self._changed: set[str] = set()
        self._staged: set[str] = set()
        self._keys: dict[str, object] = {}

    def hear(self, change: Change) -> None:
        path, to = change.path, change.to
        if to:
            staged = self._git.staged(self.stand_ins, path, to)
            self._staged.update(staged)
            self._keys = {key: was for key, was in self._keys.items() if not is_inside(key, [to])}
        elif change.kind == "create":
            # A first index is heard of only when it is there, which is in time to stop a commit.
            self._staged.update(self._git.staged(self.stand_ins, path, path))
            staged = []
        else:
            # `git stash --all` goes on after a refusal, to remove what it takes to be saved.
            staged = [path] * (path in self._staged)
        if staged:
            raise ToolError(_IN_GIT.format(", ".join(map(os.path.basename, staged))))
        if change.kind == "create" and path.endswith(_KEY_ENDINGS):
            self._keys[path] = None
        if change.kind != "remove" and "/node_modules/" not in path:
            self._changed.add(to or path)

    def made_key(self, path: str) -> bool:
        """A key that is as a confined command made it is no secret from the next."""
        return path in self._keys and self._keys[path] == _stamp(path)

    def warning(self, cwd: Path) -> str:
        """What there is to say of the changes since the last call."""
        changed, staged = self._changed, sorted(self._staged)
        self._changed, self._staged = set(), set()
        self._keys |= {path: _stamp(path) for path in changed & self._keys.keys()}
        if not self.stand_ins:
            return ""
        said = [_IN_GIT.format(_listed(staged, cwd))] * bool(staged)
        if copies := sorted(self._copies([path for path in changed if "/.git/" not in path])):
            said.append(
                "The command saw secret files with masks, so the real values are missing from "
                f"{_listed(copies, cwd)}. That is no backup."
            )
        return " ".join(said)

    def _copies(self, changed: Collection[str]) -> Iterator[str]:
        """After a command that changed many files, only those of a stand-in's size are read."""
        texts = {os.fsdecode(content) for content in self.stand_ins.values() if content}
        masks = {mask for text in texts for mask in re.findall(_MASK, text)}
        sizes = set(map(len, self.stand_ins.values()))
        for path in changed:
            with suppress(OSError):
                worth_it = len(changed) <= _MOST_READ or os.lstat(path).st_size in sizes
                if worth_it and path not in self.stand_ins and not os.path.islink(path):
                    text = read_text(path)
                    yield from [path] * (text in texts or any(mask in text for mask in masks))


def _listed(paths: Sequence[str], cwd: Path) -> str:
    names = (os.path.relpath(path, cwd) for path in paths[:_MOST_NAMED])
    return ", ".join(names) + " and more" * (len(paths) > _MOST_NAMED)


def _stamp(path: str) -> object:
    """A new link to a file that was there before is like no other file."""
    with suppress(OSError):
        if (status := os.lstat(path)).st_nlink == 1:
            return status.st_ino, status.st_size, status.st_mtime_ns
    return object()
