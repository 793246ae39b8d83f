"""What only git can tell: the files that it tracks, and where the user's own ignore file is."""

import os
from bisect import bisect_left
from contextlib import suppress
from pathlib import Path
from typing import Any

from harmless_hookspecs import Session, StateKey
from harmless_plumbing import file_stamp, git_folder
from harmless_process import GitError, GitReader

from .globs import Parts

_LONGEST_LISTING = 200_000_000

_LISTINGS = StateKey[dict[Parts, tuple[Any, list[bytes]]]]("tree.listings", dict, dict, "process")
_IGNORE_FILES = StateKey[dict[Path, Path]]("tree.ignore_files", dict, dict, "process")


class Repository:
    """Git is asked only once a walk meets something that is ignored."""

    def __init__(self, top: Parts) -> None:
        self._top = top
        self._names: list[bytes] = []
        self.loaded = False

    async def load(self, session: Session) -> None:
        self.loaded, top = True, Path(*self._top)
        if (stamp := file_stamp(git_folder(top) / "index")) is None:
            return
        listings = session.state(_LISTINGS).get()
        if self._top not in listings or listings[self._top][0] != stamp:
            git = GitReader(top, top, session.harness.child_environment())
            output, _ = await git.read("ls-files", "-z", limit=_LONGEST_LISTING)
            listings[self._top] = stamp, output.split(b"\0")[:-1]
        self._names = listings[self._top][1]

    def tracks(self, parts: Parts) -> bool:
        """Whether it is a tracked file or a submodule."""
        return self._first_from(name := self._name(parts)) == name

    def tracks_under(self, parts: Parts) -> bool:
        return self._first_from(folder := self._name(parts) + b"/").startswith(folder)

    def _name(self, parts: Parts) -> bytes:
        return os.fsencode("/".join(parts[len(self._top) :]))

    def _first_from(self, name: bytes) -> bytes:
        at = bisect_left(self._names, name)  # Git's index is in the order of its bytes.
        return self._names[at] if at < len(self._names) else b""


async def users_ignore_file(session: Session, top: Path) -> Path:
    known = session.state(_IGNORE_FILES).get()
    if top not in known:
        environment, named = session.harness.child_environment(), b""
        with suppress(GitError):
            query = "config", "-z", "--path", "--get", "core.excludesFile"
            named, _ = await GitReader(top, top, environment).read(*query)
        usual = environment.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        known[top] = top / (os.fsdecode(named[:-1]) if named else f"{usual}/git/ignore")
    return known[top]
