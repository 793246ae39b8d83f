"""Which repository and branch a folder is on. Git is not started: this runs after every turn."""

import os
from pathlib import Path

from harmless_hookspecs import ConfigError, Value
from harmless_plumbing import common_git_folder, git_folder, git_text
from harmless_process import repository_root

_USUAL_BASES = ("main", "master", "trunk", "develop")


class Place(Value, frozen=True):
    repository: str
    """The main checkout, which its worktrees share."""
    branch: str
    is_feature: bool


def find_place(cwd: Path) -> Place | None:
    if not (root := repository_root(cwd)):
        return None
    own, shared = git_folder(root), common_git_folder(root)
    branch = git_text(own / "HEAD").partition("ref: refs/heads/")[2]
    base = git_text(shared / "refs/remotes/origin/HEAD").partition("/origin/")[2]
    repository = shared.parent if shared.name == ".git" else shared
    name = os.fsencode(repository).decode(errors="replace")
    return Place(name, branch or "(detached)", branch not in ("", base, *_USUAL_BASES))


def require_place(cwd: Path) -> Place:
    if place := find_place(cwd):
        return place
    raise ConfigError("The scorecard counts by branch, and this folder is in no git repository.")
