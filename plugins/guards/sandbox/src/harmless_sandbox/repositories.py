"""Finding where a folder's commits go, when that is not in the folder."""

import os
from pathlib import Path

from harmless_plumbing import git_text, real_path


def repository_outside(folder: Path) -> Path | None:
    """The `.git` of the repository that it is a subfolder, a submodule or a linked worktree of."""
    for place in (folder, *folder.parents):
        if place == Path.home():  # A repository of dotfiles is no project's.
            return None
        if os.path.isdir(git := place / ".git"):
            return None if place == folder else git
        if not (own := _pointed_at(git)):
            continue
        # Only a repository that links back, or that holds the folder, is believed.
        if own.parent.name == "worktrees" and _pointed_at(own / "gitdir") == git:
            return own.parent.parent
        above = (parent / ".git" for parent in place.parents)
        return next((git for git in above if own.is_relative_to(git / "modules")), None)
    return None


def _pointed_at(pointer: Path) -> Path | None:
    target = git_text(pointer).removeprefix("gitdir:").strip()
    return real_path(pointer.parent / target) if os.path.isfile(pointer) else None
