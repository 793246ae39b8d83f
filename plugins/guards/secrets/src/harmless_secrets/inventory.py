"""What is known of the secrets around one session and its children."""

import asyncio
import os
import stat
import time
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from harmless_hookspecs import ConfigError, Harness, Session, Withheld, is_inside

from .changes import Changes, Tracking
from .files import NAMES, FileSecrets, Kind, examine, kind_of
from .locations import CREDENTIALS, REGISTRY_SETTINGS, START_UP_FILES, expand
from .sharing import Shared, read_shared
from .teaching import masker_of, teach
from .tree import MOST_FOLDERS, SETTLED_NS, Tree
from .values import secrets_in_value

_GLANCE_SECONDS = 0.002
_MOST_FILES_IN_A_FOLDER = 200


class _Held(NamedTuple):
    stamp: object
    real: str
    kind: Kind
    holding: FileSecrets


class Inventory:
    def __init__(self, harness: Harness) -> None:
        self.harness = harness
        self.stale = True
        """The user, or a command that was not confined, may have changed anything."""
        self._tree = Tree()
        self._sweeping = asyncio.Lock()
        self._roots: set[str] = set()
        self._met: dict[str, Kind] = {}
        self._held: dict[str, _Held] = {}
        self._git = Tracking(harness, self._roots)
        self.changes = Changes(self._git)
        self._variables: dict[tuple[str, str], bool] = {}
        self._pipes: set[str] = set()
        self._locations: tuple[str, ...] = ()
        self._starts: tuple[str, ...] = ()
        masker_of(harness)
        self.variables()

    def variables(self, session: Session | None = None) -> list[str]:
        """The names of those that hold a secret, also among those that plugins add."""
        names = []
        for pair in (os.environ | self.harness.child_environment(session)).items():
            if pair not in self._variables:
                self._variables[pair] = bool(secrets := secrets_in_value(*pair))
                for secret in secrets:
                    teach(self.harness, secret, str(self.harness.project))
            if self._variables[pair]:
                names.append(pair[0])
        return names

    def glance(self, cwd: Path) -> None:
        """Learn what can be learnt in a moment, which in a small project is everything."""
        if not self._sweeping.locked():
            self._watch(cwd)
            self._tree.glance(_GLANCE_SECONDS)
            self._examine(self._tree.files | self._met)

    async def survey(self, cwd: Path, *added: Path) -> None:
        """Learn all that may be new."""
        async with self._sweeping:
            self._watch(cwd, *added)
            await self._sweep()
            if self.stale:
                self.stale = False
                self._git.doubt()
                self._met |= self._usual_files
                self._locate()
                self.variables()
            self._examine(self._tree.files | self._met)

    def meet(self, path: str, link: str | None) -> None:
        """Learn a file that a call is about to read or change, wherever it lies."""
        for name in filter(None, (path, link)):
            if kind := kind_of(os.path.basename(name)):
                self._met.setdefault(name, kind)
                self._examine({name: kind})

    def learn_credentials(self, path: str) -> None:
        """Have the values in a hidden file or folder masked, as it may now be read."""
        paths = [path]
        for folder, _, names in os.walk(path):
            paths += [os.path.join(folder, name) for name in names]
            if len(paths) > _MOST_FILES_IN_A_FOLDER:
                break
        for each in paths[:_MOST_FILES_IN_A_FOLDER]:
            for secret in examine(each, "registry").secrets + examine(each, "settings").secrets:
                teach(self.harness, secret)

    def _locate(self) -> None:
        """Find the places of credentials, but for any that holds the work itself."""
        paths = expand(CREDENTIALS)
        paths += [os.path.realpath(path) for path in paths if os.path.exists(path)]
        needed = {*self._roots, os.path.realpath(os.path.expanduser("~"))}
        above = {str(folder) for root in needed for folder in (root, *Path(root).parents)}
        self._locations = tuple(path for path in dict.fromkeys(paths) if path not in above)
        self._starts = tuple(f"{path}/".lower() for path in self._locations)

    def hides(self, path: str) -> bool:
        if not self._starts:
            self._locate()
        # In lower case, because on macOS ~/.SSH is the same folder.
        return f"{path}/".lower().startswith(self._starts) or path in self._pipes

    def is_env(self, real: str) -> bool:
        return any((each.real, each.kind) == (real, "env") for each in self._held.values())

    def holdings(self) -> dict[str, FileSecrets]:
        """By real path, the files that hold a secret."""
        return {each.real: each.holding for each in self._held.values() if each.holding.secrets}

    async def lost_by(self, path: str, text: str) -> list[str]:
        """The names of the secrets that an untracked file would lose with this for its content."""
        lost: list[str] = []
        for name, (_, real, kind, held) in self._held.items():
            if real == path and held.secrets:
                kept = {secret.value for secret in examine(name, kind, text).secrets}
                lost += [secret.name for secret in held.secrets if secret.value not in kept]
        return [*dict.fromkeys(lost)] if lost and await self._git.untracked([path]) else []

    def shared(self) -> Shared:
        try:
            return read_shared(self.harness)
        except ConfigError as error:
            self.harness.warn(str(error))
            return Shared()

    async def stand_in_for(self, path: str, name: str, cwd: Path) -> bytes | None:
        if kind := "registry" if path.endswith("/.git/config") else kind_of(name):
            self._met.setdefault(path, kind)
            self._examine({path: kind})
        if path not in self.holdings():
            return None
        return (await self.withheld(cwd)).stand_ins.get(path)

    async def withheld(self, cwd: Path, *added: Path, session: Session | None = None) -> Withheld:
        await self.survey(cwd, *added)
        shared = self.shared()
        for path in shared.files:
            if self.hides(path):
                self.learn_credentials(path)
        variables = [name for name in self.variables(session) if name not in shared.variables]
        # Git fails if one of these settings is counted and missing.
        if any(name.startswith(("GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_")) for name in variables):
            variables.append("GIT_CONFIG_COUNT")
        hidden = _without((*self._locations, *self._pipes), shared.files)
        inside_hidden = tuple(f"{path}/" for path in hidden)
        copies = {
            path: held.stand_in
            for path, held in self.holdings().items()
            if held.stand_in is not None
            and not (is_inside(path, shared.files) or f"{path}/".startswith(inside_hidden))
            and not self.changes.made_key(path)
        }
        stand_ins = {path: copies[path] for path in await self._git.untracked(copies)}
        self.changes.stand_ins = stand_ins
        excludes = await self._git.excludes(stand_ins)
        return Withheld(tuple(variables), hidden, stand_ins | excludes, (), (NAMES, "config"))

    @cached_property
    def _usual_files(self) -> dict[str, Kind]:
        start_up: dict[str, Kind] = dict.fromkeys(expand(START_UP_FILES), "settings")
        return start_up | dict.fromkeys(expand(REGISTRY_SETTINGS), "registry")

    def _watch(self, cwd: Path, *added: Path) -> None:
        folders = [cwd, *(folder for folder in added if not self.hides(str(folder)))]
        # A session in a worktree can still read the files of the project itself.
        for root in {*map(str, folders), str(self.harness.project)} - self._roots:
            self._roots.add(root)
            self.stale = True
            if self.harness.has_project:
                self._tree.add(root)

    async def _sweep(self) -> None:
        """In slices, so that a vast workspace freezes no frontend."""
        for _ in self._tree.sweep():
            await asyncio.sleep(0)
        if self._tree.overflowed:
            self.harness.warn(
                f"The workspace has over {MOST_FOLDERS:,} folders, and `.env` files in the deepest "
                "are not withheld from commands. Start Harmless in a project's own folder."
            )

    def _examine(self, files: dict[str, Kind]) -> None:
        for path, kind in files.items():
            # Most of the usual files are absent, and this is the quickest way to find that out.
            if not os.access(path, os.R_OK):
                self._held.pop(path, None)
                continue
            try:
                status = os.stat(path)
            except OSError:
                continue
            stamp = status.st_ino, status.st_size, status.st_ctime_ns
            if path in self._held and self._held[path].stamp == stamp:
                continue
            real, held = os.path.realpath(path), examine(path, kind)
            # A password manager may serve `.env` through a pipe, which cannot be looked into.
            if stat.S_ISFIFO(status.st_mode):
                self._pipes.add(real)
            settled = abs(time.time_ns() - status.st_ctime_ns) > SETTLED_NS
            self._held[path] = _Held(stamp if settled else None, real, kind, held)
            # A key of many lines is masked by its shape, and a project may have thousands.
            if secrets := [s for s in held.secrets if kind != "key" or "\n" not in s.value]:
                # A password for development is often the name of the project or of its database.
                public = "\n".join([*self._tree.folders, os.fsdecode(held.stand_in or b"")])
                for secret in secrets:
                    teach(self.harness, secret, public)


def _without(hidden: tuple[str, ...], shared: tuple[str, ...]) -> tuple[str, ...]:
    """Where only a part of a hidden folder is shared, the rest of it is named piece by piece."""
    if not shared:
        return hidden
    left: list[str] = []
    for path in hidden:
        real = os.path.realpath(path) if os.path.exists(path) else path
        if is_inside(real, shared):
            continue
        if os.path.isdir(real) and any(is_inside(each, [real]) for each in shared):
            left += _without(tuple(entry.path for entry in os.scandir(real)), shared)
        else:
            left.append(path)
    return tuple(left)
