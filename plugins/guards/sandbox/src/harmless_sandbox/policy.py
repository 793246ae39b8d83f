"""What a confined command may read and write, whatever enforces it, and the variables it gets."""

import glob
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
from harmless_plumbing import git_folder, git_text, real_path

from .keeper.rules import deepest
from .levels import Level, SandboxSettings
from .state import ISOLATION, WRITTEN_IN_TMP

# Resolved once, so that replacing one with a link later cannot widen the sandbox.
_EXTRA = StateKey[list[Path]]("sandbox.writable", list, list, "process", inherited=True)

PYTHON = os.path.realpath(sys.executable)
PACKAGE = os.path.dirname(os.path.realpath(__file__))
_PYTHON_HOME = os.path.realpath(sys.base_prefix)
_IN_TEMPORARY = re.compile(r"/(tmp|var/tmp|dev/shm)/[^/]+")
_CACHES = {
    "XDG_CACHE_HOME": "xdg",
    "PIP_CACHE_DIR": "pip",
    "UV_CACHE_DIR": "uv",
    "npm_config_cache": "npm",
    "YARN_CACHE_FOLDER": "yarn",
    "YARN_GLOBAL_FOLDER": "yarn-global",
    "PNPM_HOME": "pnpm",
    "BUN_INSTALL_CACHE_DIR": "bun",
    "CARGO_HOME": "cargo",
    "GOCACHE": "go-build",
    "GOMODCACHE": "go/pkg/mod",
    "GOPATH": "go",
}
# Settings and installed programs that lie beside a cache. Through a link they stay read-only.
_BORROWED = {
    ("CARGO_HOME", ".cargo"): ("bin", "config", "config.toml"),
    ("XDG_CACHE_HOME", ".cache"): ("Cypress", "ms-playwright", "puppeteer"),
}
_PROXIES = ("http_proxy", "https_proxy", "all_proxy")
_LOOPBACK = "localhost,127.0.0.1,::1,0.0.0.0"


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
    # A bundle's scripts are for commands to run. A loose plugin beside it may hold a key.
    bundles = (glob.glob(f"{glob.escape(folder)}/plugins/[!_]*/") for folder in private)
    guidance += [path.rstrip("/") for paths in bundles for path in paths]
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


def repository_outside(folder: Path) -> Path | None:
    """The `.git` of the repository that it is a subfolder, a submodule or a linked worktree of."""
    for place in (folder, *folder.parents):
        if place == Path.home():  # A repository of dotfiles is no project's.
            return None
        if os.path.isdir(git := place / ".git"):
            return None if place == folder else git
        if not os.path.isfile(git):
            continue
        own = git_folder(place)
        # Only a repository that links back, or that holds the folder, is believed.
        if own.parent.name == "worktrees" and real_path(own / git_text(own / "gitdir")) == git:
            return own.parent.parent
        above = (parent / ".git" for parent in place.parents)
        return next((git for git in above if own.is_relative_to(git / "modules")), None)
    return None


def cache_folder(harness: Harness) -> str:
    """One for each project, which nothing outside the sandbox uses."""
    folder = harness.data_dir / "sandbox" / "caches" / harness.project_key
    try:
        folder.mkdir(mode=0o700, parents=True)
    except FileExistsError:
        return str(folder)  # By now a command may have put links in it.
    for (variable, usual), names in _BORROWED.items():
        (ours := folder / _CACHES[variable]).mkdir()
        theirs = Path(os.environ.get(variable) or Path.home() / usual)
        for name in names:
            if name == "config.toml" or (theirs / name).exists():
                (ours / name).symlink_to(theirs / name)
    return str(folder)


def confined_environment(given: dict[str, str], policy: Policy, port: int) -> dict[str, str]:
    ours = {name: f"{policy.cache}/{folder}" for name, folder in _CACHES.items()}
    network = dict.fromkeys(_PROXIES, f"http://127.0.0.1:{port}") | {"no_proxy": _LOOPBACK}
    ours |= network | {name.upper(): value for name, value in network.items()}
    ours |= {"TMPDIR": f"{policy.temp}/tmp", "NODE_USE_ENV_PROXY": "1", "UV_LINK_MODE": "copy"}
    # Looking for a newer version of itself would make a question of `npm test`.
    ours |= {"npm_config_update_notifier": "false", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    if os.geteuid() == 0:  # Root has no power here to give files away.
        ours["TAR_OPTIONS"] = f"--no-same-owner {given.get('TAR_OPTIONS', '')}".strip()
    taken = {name.lower() for name in ours}
    return {name: value for name, value in given.items() if name.lower() not in taken} | ours
