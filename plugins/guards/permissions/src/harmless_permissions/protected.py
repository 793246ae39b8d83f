"""Files whose change would run code later, or loosen the guards. A person must approve it."""

import os
import re
import sys
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache, partial
from pathlib import Path, PurePath

from harmless_hookspecs import Harness, Session, StateKey, Write, is_inside, workspace_folders

from .run_by_git import MANAGER_FILES, repository_of, run_by_git
from .watching import Watch, kept

_SETTINGS = "It holds settings, hooks or plugins that govern an agent."
_GIT = "It is part of a git repository's own files, which can run commands."
_HOOKS = "Git runs commands from it."
_EDITOR = "An editor runs commands from it."
_SHELL = "A shell runs it by itself."
_NAMES = {
    _SETTINGS: (
        ".harmless/config.toml .harmless/permissions .harmless/plugins .harmless/hooks "
        ".harmless/hooks.json .harmless/mcp.json .mcp.json .claude.json .claude/settings.json "
        ".claude/settings.local.json .claude/hooks .claude/plugins .codex/config.toml "
        ".codex/hooks.json .codex/rules .cursor/mcp.json .cursor/hooks.json .cursor/cli.json "
        ".gemini/settings.json .pi/settings.json .pi/extensions .opencode/plugin .opencode/plugins "
        "opencode.json opencode.jsonc .aider.conf.yml .vscode/mcp.json "
        # To the programs that own them, these can give hooks, servers or permissions.
        ".claude/agents .claude/commands .claude/skills .codex/agents .opencode/agent "
        ".opencode/agents .opencode/tool .opencode/tools"
    ),
    _HOOKS: (
        ".gitconfig .config/git/config .husky .githooks .lefthook .lefthook-local .config/lefthook "
        + " ".join(MANAGER_FILES)
    ),
    _EDITOR: (
        ".vscode/tasks.json .vscode/launch.json .vscode/settings.json .zed/tasks.json "
        ".zed/settings.json .idea/workspace.xml .devcontainer/devcontainer.json .devcontainer.json "
        ".dir-locals.el .exrc .nvim.lua .nvimrc .vimrc .idea/runconfigurations *.run.xml "
        ".idea/watchertasks.xml *.code-workspace"
    ),
    _SHELL: (
        ".envrc .direnvrc .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile "
        ".zshrc .zshenv .zprofile .zlogin .zlogout .kshrc .cshrc .tcshrc "
        ".config/fish/config.fish .config/fish/conf.d mise.toml .mise.toml mise.*.toml "
        ".mise.*.toml .rtx.toml .config/mise .mise/config.toml .mise/conf.d mise/config.toml "
        "mise/conf.d"
    ),
}
_REASONS = {name: reason for reason, names in _NAMES.items() for name in names.split()}
_HOLDERS = {os.path.dirname(name): reason for name, reason in _REASONS.items() if "/" in name}

PROTECTED_NAMES: tuple[str, ...] = tuple(_REASONS)
"""Protected with all that is under them, at any depth and in any letter case.

A name of one part may hold one `*`.
"""

_OUR_PROGRAMS = ("git", "gh", "rg", "bash", "sh", "env", "tmux")
_real_folder = cache(os.path.realpath)

_ADDED = StateKey[dict[str, str]]("permissions.protected", dict, dict, "process", inherited=True)


def protect(session: Session, paths: Iterable[str], reason: str) -> None:
    """Protect more absolute paths, for a session and its children. `reason` is a sentence."""
    ends = [end for path in paths for end in (path, os.path.realpath(path))]
    session.state(_ADDED).set(session.state(_ADDED).get() | dict.fromkeys(ends, reason))


def protected_paths(session: Session) -> list[Path]:
    """Those that `PROTECTED_NAMES` leaves out. They may not exist."""
    own = _own_folders(session.harness, session.cwd, str(session.cwd))
    return [*map(Path, _found(session)), *own]


def why_protected(session: Session, write: Write) -> str | None:
    harness = session.harness
    found = _found(session)
    if nested := repository_of(os.path.dirname(write.path)):
        found = _of_repository(session, nested) | found
    for path in filter(None, (write.path, write.link)):
        own = harness.data_dir / "workspace"
        root = own if harness.data_dirs[1:] and is_inside(path, [own]) else session.cwd
        if is_inside(path, _own_folders(harness, root, path)):
            return _SETTINGS
        place = PurePath(path).relative_to(root) if is_inside(path, [root]) else PurePath(path)
        # In lower case, because on macOS .GIT is the same folder.
        if reason := _by_name(f"/{place}".lower()):
            return reason
        for other, reason in found.items():
            # A folder that is not there yet could be moved into place with the file in it.
            if is_inside(path, [other]) or (is_inside(other, [path]) and not os.path.isdir(path)):
                return reason
    return None


def _by_name(path: str) -> str | None:
    if "/.git/" in f"{path}/":
        return _GIT
    if re.search(r"/\.(?:harmless|claude)/[^/]*\.(?:json|toml)$", path):
        return _SETTINGS
    named = (reason for name, reason in _REASONS.items() if f"/{name}/" in f"{path}/")
    holding = (reason for name, reason in _HOLDERS.items() if path.endswith(f"/{name}"))
    last = os.path.basename(path)
    patterned = (why for name, why in _REASONS.items() if "*" in name and fnmatchcase(last, name))
    return next(named, None) or next(holding, None) or next(patterned, None)


def _own_folders(harness: Harness, cwd: Path, path: str) -> list[Path]:
    """A workspace may itself lie in one of our folders, as a worktree does."""
    return [
        folder
        for folder in dict.fromkeys((*harness.config_dirs, *harness.data_dirs))
        if folder == cwd or not (is_inside(cwd, [folder]) and is_inside(path, [cwd]))
    ]


def _found(session: Session) -> dict[str, str]:
    folders = list(map(str, dict.fromkeys([*workspace_folders(session), session.harness.project])))
    found: dict[str, str] = {}
    for top in filter(None, map(repository_of, folders)):
        found |= _of_repository(session, top)
    for folder in (*folders, os.path.expanduser("~")):
        found |= kept(session, ("links", folder), partial(_linked, folder, PROTECTED_NAMES))
    found |= _run_by_us(folders)
    ours = [name.removeprefix(".harmless/") for name in _REASONS if name.startswith(".harmless/")]
    for folder in map(str, session.harness.config_dirs):
        found |= kept(session, ("own links", folder), partial(_linked, folder, ours))
    return found | session.state(_ADDED).get()


def _run_by_us(folders: list[str]) -> dict[str, str]:
    """An activated virtualenv puts a folder of the workspace at the head of PATH."""
    on_path = dict.fromkeys(os.path.join(folders[0], entry) for entry in os.get_exec_path())
    found = {
        f"{folder}/{name}": "It is on your PATH, where Harmless looks for that program."
        for folder in map(_real_folder, on_path)
        if is_inside(folder, folders)
        for name in _OUR_PROGRAMS
    }
    home = _real_folder(sys.prefix)
    if home not in folders and is_inside(home, folders):
        found[home] = "Harmless itself is installed there."
    return found


def _of_repository(session: Session, top: str) -> dict[str, str]:
    def work(watch: Watch) -> dict[str, str]:
        found = run_by_git(top, watch)
        folders = [f"{top}/.git/hooks", f"{top}/.git/config", *found]
        return _linked(top, folders, watch, watch_top=False) | found

    return kept(session, ("git", top), work)


def _linked(top: str, names: Iterable[str], watch: Watch, watch_top: bool = True) -> dict[str, str]:
    """Hooks and settings are often links to files that are kept elsewhere."""
    found = {}
    watch.add(*[top] * watch_top)
    for path in (os.path.join(top, name) for name in names):
        if (parent := os.path.dirname(path)) != top and os.path.lexists(parent):
            watch.add(parent)
        if not os.path.lexists(path):
            continue
        below = []
        if os.access(f"{path}/", os.R_OK):
            watch.add(path)
            below = [entry.path for entry in os.scandir(path) if entry.is_symlink()]
        for link in (path, *below):
            target = os.path.realpath(link)
            if target != link and not is_inside(top, [target]) and not target.startswith("/dev/"):
                found[target] = f"{link} leads to it."
    return found
