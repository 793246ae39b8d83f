"""The files that tell git what to run, and those that it then runs."""

import os
import re
import shlex
import subprocess
from pathlib import Path

from harmless_cmdline import scripts_run
from harmless_hookspecs import HarmlessError, is_inside

from .hook_managers import managed
from .watching import Watch

_INCLUDE = re.compile(r"include(?:if\..*)?\.path")
_COMMAND = re.compile(
    r"core\.(?:fsmonitor|editor|pager|sshcommand|askpass)|sequence\.editor|diff\.external|"
    r"(?:alias|pager)\..*|.*\.(?:clean|smudge|process|textconv|command|cmd|driver|helper|program)"
)
_HOOK = re.compile(r"(?:pre|post|prepare)-[a-z-]+|(?:commit|applypatch)-msg|reference-transaction")
_USUAL_HOOKS = (
    *("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "pre-merge-commit"),
    *("pre-push", "pre-rebase", "post-checkout", "post-merge", "post-rewrite"),
    *("post-index-change", "reference-transaction"),
)
# Installing replaces these, and a hook such as `npm test` runs what they hold in any case.
_INSTALLED = re.compile(r"/(?:node_modules|\.?venv|\.tox|site-packages)/")


def repository_of(path: str) -> str | None:
    """The top of the nearest work tree."""
    while not os.path.lexists(os.path.join(path, ".git")):
        if path == (path := os.path.dirname(path)):
            return None
    return path


def run_by_git(top: str, watch: Watch) -> dict[str, str]:
    """Each path, with why it matters. They come from every level of git's settings."""
    lines, places = managed(top, watch)
    found = dict.fromkeys(places, "Lefthook takes hooks from it.")
    folders = [f"{top}/.git/hooks", f"{top}/.husky"]
    for origin, key, value in git_settings(top, watch):
        if _INCLUDE.fullmatch(key):
            watch.add(included := _path(os.path.dirname(origin), value))
            found[included] = "Git reads settings from it, which can run commands."
        elif key == "core.repositoryformatversion":  # A worktree has its repository's hooks.
            folders.append(f"{os.path.dirname(origin)}/hooks")
        elif key == "core.hookspath" and value and not value.startswith("/dev/"):
            folders.append(folder := _path(top, value))
            # The hooks may lie among the project's own files.
            hooks = (
                [f"{folder}/{n}" for n in _USUAL_HOOKS] if is_inside(top, [folder]) else [folder]
            )
            found |= dict.fromkeys(hooks, "Git runs hooks from there.")
        elif _COMMAND.fullmatch(key) and re.search(r"/|\.\w", value):
            lines.append(value.removeprefix("!"))
    for folder in dict.fromkeys(folders):
        watch.add(folder)
        names = os.listdir(folder) if os.access(f"{folder}/", os.R_OK) else []
        lines += [shlex.quote(f"{folder}/{name}") for name in names if _HOOK.fullmatch(name)]
    for script in (script for line in lines for script in scripts_run(line, top)):
        watch.add(script)
        for path in (script, os.path.realpath(script)):
            if not (_INSTALLED.search(script) or os.path.isdir(path) or "/.git/" in path):
                found.setdefault(path, "Git runs it, from a hook or a setting.")
    return found


def _path(start: str, value: str) -> str:
    return os.path.normpath(os.path.join(start, os.path.expanduser(value)))


def git_settings(top: str, watch: Watch) -> list[tuple[str, str, str]]:
    """The file, the key and the value of each, whether or not git would use it just now.

    A command can break HEAD or change the branch for a moment, and git then passes over files.
    """
    shared = os.environ.get("XDG_CONFIG_HOME") or f"{Path.home()}/.config"
    watch.add(f"{Path.home()}/.gitconfig", f"{shared}/git/config", "/etc/gitconfig")
    files = _own_settings(top, watch)
    watch.add(*files)
    # With a `.git` file that leads nowhere, git lists nothing at all.
    settings = _listed(top, watch) or _listed("/", watch)
    read: set[str] = set()
    while True:
        read |= {os.path.realpath(origin) for origin, _, _ in settings}
        files += [_path(os.path.dirname(o), v) for o, key, v in settings if _INCLUDE.fullmatch(key)]
        unread = (f for f in files if os.path.realpath(f) not in read and os.path.isfile(f))
        if not (file := next(unread, None)):
            return settings
        read.add(os.path.realpath(file))
        settings += _listed(top, watch, "--file", file)


def _own_settings(top: str, watch: Watch) -> list[str]:
    """In a worktree or a submodule, `.git` is a file that says where they are."""

    def followed(folder: str, name: str) -> str | None:
        if not os.path.isfile(file := f"{folder}/{name}") or not os.access(file, os.R_OK):
            return None
        watch.add(file)
        with open(file, "rb") as stream:
            return _path(folder, os.fsdecode(stream.readline(4096)).removeprefix("gitdir:").strip())

    own = followed(top, ".git") or f"{top}/.git"
    return [f"{followed(own, 'commondir') or own}/config", f"{own}/config.worktree"]


def _listed(top: str, watch: Watch, *source: str) -> list[tuple[str, str, str]]:
    command = ["git", "-C", "/" if source else top, "config", *source, "--list", "--includes"]
    command += ["--show-origin", "-z"]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=5)
    except FileNotFoundError:
        return []
    except subprocess.TimeoutExpired:
        raise HarmlessError(f"`git config --list` hangs in {top}. Mend git's settings.") from None
    fields = os.fsdecode(done.stdout).split("\0")
    settings = []
    for origin, entry in zip(fields[::2], fields[1::2], strict=False):
        key, _, value = entry.partition("\n")
        watch.add(file := os.path.join(top, origin.partition(":")[2] or ".git/config"))
        settings.append((file, key, value))
    return settings
