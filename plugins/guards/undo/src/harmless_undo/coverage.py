"""Which folders are left out. Git is never run, since its configuration can run programs."""

import os
from functools import cached_property
from hashlib import sha256
from typing import Any

from pathspec import GitIgnoreSpec

CACHES = frozenset({b"__pycache__", b".pytest_cache", b".mypy_cache", b".ruff_cache"})
"""Made again on need, so they are not even mentioned."""
BULKY = frozenset({b"node_modules", b".venv", b".tox"})
"""As good as ignored, even where no rule says so."""

_REPOSITORIES = frozenset({b".git", b".hg", b".jj", b".svn"})
_LARGEST_RULES = 200_000


def is_repository(name: bytes) -> bool:
    return name.lower() in _REPOSITORIES


def is_cache(path: bytes) -> bool:
    return not CACHES.isdisjoint(path.split(b"/"))


def is_small(folder: bytes, most_entries: int, most_bytes: float) -> bool:
    """Gives up as soon as it is not."""
    waiting = [folder]
    while waiting:
        try:
            with os.scandir(waiting.pop()) as entries:
                for entry in entries:
                    if not entry.is_dir(follow_symlinks=False):
                        most_bytes -= entry.stat(follow_symlinks=False).st_size
                    elif not is_repository(entry.name):
                        waiting.append(entry.path)
                    most_entries -= 1
                    if most_entries < 0 or most_bytes < 0:
                        return False
        except OSError:
            continue  # The scan will find that too.
    return True


class Rules:
    """The .gitignore files that hold in a folder. They are parsed only if they are asked."""

    def __init__(
        self, outer: "Rules | None" = None, folder: bytes = b"", text: bytes = b""
    ) -> None:
        self._outer, self._folder, self._text = outer, folder, text
        self.key: bytes = sha256(outer.key + folder + b"\0" + text).digest()[:8] if outer else b""

    def entering(self, folder: bytes) -> "Rules":
        path = folder + b"/.gitignore"
        if not (os.path.isfile(path) and os.access(path, os.R_OK)):
            return self
        with open(path, "rb") as file:
            return Rules(self, folder, file.read(_LARGEST_RULES))

    def ignores(self, folder: bytes) -> bool:
        if self._outer is None:
            return os.path.basename(folder) in BULKY or os.path.exists(folder + b"/pyvenv.cfg")
        verdict = self._spec.check_file(os.fsdecode(folder[len(self._folder) + 1 :] + b"/")).include
        return self._outer.ignores(folder) if verdict is None else verdict

    @cached_property
    def _spec(self) -> "GitIgnoreSpec":
        patterns: list[Any] = []
        for line in self._text.decode("utf-8-sig", "surrogateescape").splitlines():
            try:
                patterns += GitIgnoreSpec.from_lines([line]).patterns
            except ValueError:
                continue  # Git passes over a malformed pattern too.
        return GitIgnoreSpec(patterns)


def rules_above(root: bytes) -> Rules:
    """Those of the repository that a workspace is a part of."""
    above, folder = [], root
    while not os.path.lexists(folder + b"/.git"):
        if folder == (folder := os.path.dirname(folder)):
            return Rules()
        above.append(folder)
    rules = Rules()
    for folder in reversed(above):
        rules = rules.entering(folder)
    return rules
