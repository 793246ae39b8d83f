"""What a confined command may read and write, whatever enforces it."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from harmless_hookspecs import (
    ConfigError,
    Harness,
    Session,
    StateKey,
    Value,
    Withheld,
    workspace_folders,
)
from harmless_permissions import PROTECTED_NAMES, protected_paths
from harmless_plumbing import real_path

from .environment import cache_folder
from .keeper.rules import deepest
from .repositories import repository_outside
from .settings import Level, SandboxSettings
from .state import ISOLATION, WRITTEN_IN_TMP

# Resolved once, so that replacing one with a link later cannot widen the sandbox.
_EXTRA = StateKey[list[Path]]("sandbox.writable", list, list, "process", inherited=True)

PYTHON = os.path.realpath(sys.executable)
PACKAGE = os.path.dirname(os.path.realpath(__file__))
_PYTHON_HOME = os.path.realpath(sys.base_prefix)
_IN_TEMPORARY = re.compile(r"/(tmp|var/tmp|dev/shm)/[^/]+")


class Policy(Value, frozen=True):
    """Paths are resolved. The deepest entry above a path decides, and on a tie the hidden one."""

    workspace: tuple[str, ...] = ()
    """Writable, but for what is protected, and every change is reported."""
    scratch: tuple[str, ...] = ()
    """Writable with nothing protected or reported."""
    shown: tuple[str, ...] = ()
    """Readable even in a hidden folder or in /tmp."""
    hidden: tuple[str, ...] = ()
    stand_ins: dict[str, bytes] = {}
    suspect_names: tuple[str, ...] = ()
    protected: tuple[str, ...] = ()
    """A command needs the user's leave to change these."""
    locked: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    """Protected at any depth of the workspace."""
    repositories: tuple[str, ...] = ()
    """The folders of the workspace that are git's own."""
    temp: str | None = None
    """Holds `tmp`, which is $TMPDIR, and what the backend needs."""
    cache: str | None = None

    def layers(self) -> dict[str, str]:
        """For each entry: "read", "scratch", "workspace" or "hidden"."""
        needed = (*self.shown, *self.scratch, *self.workspace, PYTHON, _PYTHON_HOME, PACKAGE)
        # Such a folder is private, but for those in it that hold what the command works with.
        layers = {top[0]: "read" for path in needed if (top := _IN_TEMPORARY.match(path))}
        given = (
            dict.fromkeys(self.scratch, "scratch")
            | dict.fromkeys(self.workspace, "workspace")
            | dict.fromkeys(self.hidden, "hidden")
        )
        for path in (*self.shown, _PYTHON_HOME, PACKAGE):
            if given.get(deepest(path, given)) == "hidden":
                layers[path] = "read"
        return layers | given


def session_policy(
    session: Session, level: Level, withheld: Withheld, temp: str, *, writes: bool = True
) -> Policy:
    harness, isolation = session.harness, session.state(ISOLATION).get()
    folders = [Path(isolation.folder)] if isolation else workspace_folders(session)
    repositories = [] if isolation else [*filter(None, map(repository_outside, folders))]
    extra = [] if isolation else extra_folders(session)
    private = [*map(str, (*harness.config_dirs, *harness.data_dirs))]
    secret = resolved(withheld.hidden)
    # A link may have taken a folder's place since it was added.
    seen = [
        path
        for path in map(str, (*folders, *repositories, *extra))
        if os.path.realpath(path) == path and os.path.isdir(path) and not deepest(path, secret)
    ]
    keeps_cache = level == "workspace-write" and not isolation
    cache = cache_folder(harness) if keeps_cache else f"{temp}/tmp/.cache"
    guidance = [f"{folder}/{name}" for folder in private for name in ("skills", "bundles")]
    programs = [path for path in os.get_exec_path() if _IN_TEMPORARY.match(path)]
    needed = str(session.folder), os.path.realpath(Path.home())
    protected = protected_paths(session) if writes else []
    return Policy(
        workspace=_outermost(seen, private) if level == "workspace-write" else (),
        scratch=(f"{temp}/tmp", cache) if keeps_cache else (f"{temp}/tmp",),
        shown=(*seen, *needed, *guidance, *programs, *session.state(WRITTEN_IN_TMP).get()),
        hidden=(*private, *secret, *(isolation.hidden if isolation else ())),
        stand_ins=dict(zip(resolved(withheld.stand_ins), withheld.stand_ins.values(), strict=True)),
        suspect_names=withheld.suspect_names,
        protected=resolved(p for p in map(str, protected) if p not in private),
        locked=resolved(withheld.read_only),
        names=PROTECTED_NAMES,
        repositories=tuple(map(str, repositories)),
        temp=temp,
        cache=cache,
    )


def resolved(paths: Iterable[str]) -> tuple[str, ...]:
    """Most do not exist, and finding that out is quicker."""
    return tuple(os.path.realpath(path) if os.access(path, os.F_OK) else path for path in paths)


def extra_folders(session: Session) -> list[Path]:
    extra = session.state(_EXTRA).get()
    extra[:] = extra or configured_folders(session.harness)
    return extra


def configured_folders(harness: Harness) -> list[Path]:
    folders = []
    for text in harness.settings(SandboxSettings).writable:
        folder = real_path(harness.project / os.path.expanduser(text))
        if not text.strip() or not folder.is_dir():
            raise ConfigError(f"sandbox.writable: {text!r} is not a folder. Make it or remove it.")
        if folder == folder.parent:
            raise ConfigError("sandbox.writable: the whole file system is too much. Name a folder.")
        folders.append(folder)
    return folders


def _outermost(folders: Sequence[str], hidden: Sequence[str]) -> tuple[str, ...]:
    """One that is writable already is left out: a running command could swap it for a link."""
    kept: list[str] = []
    for folder in sorted(set(folders)):
        if deepest(folder, {*hidden, *kept}) not in kept:
            kept.append(folder)
    return tuple(kept)
