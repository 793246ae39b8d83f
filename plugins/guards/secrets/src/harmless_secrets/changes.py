"""What confined commands do with stand-ins, whose masks must never pass for the real values."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from harmless_hookspecs import Change, ToolError, is_inside

from .files import read_text
from .tracking import Tracking

_MOST_READ, _MOST_NAMED = 200, 10
_MASK = r"\[masked:[^]\n]+]|%5Bmasked%3A\S+?%5D"
_KEY_ENDINGS = ".key", ".pem", ".p8", "rsa", "dsa", "ed25519"
_IN_GIT = (
    "Git sees {} with masks, and a checkout would put those over the real secrets. Keep it out of "
    "git: add it to .gitignore, and if it is staged or stashed, take it out (`git rm --cached`)."
)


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
