"""A repository's own files go back like any others, but never so as to leave it broken."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest

from harmless_plumbing import git_folder, git_text

_INSIDE = re.compile(
    rb"(.*\.git(?:/modules/.+?|/worktrees/[^/]+)??)/((?:objects|lfs|refs|logs)(?:/.*)?|[^/]+)"
    rb"|(.*/\.(?:git|hg|jj|svn))/(.*)",
    re.DOTALL,
)
_OWN_STATE = (b"refs/", b"packed-refs", b"config", b"hooks/", b"info/")


def split(path: bytes) -> tuple[bytes, bytes]:
    """The repository's folder and the name within it, or two empty strings."""
    found = _INSIDE.fullmatch(path)
    return (found[1] or found[3], found[2] or found[4]) if found else (b"", b"")


def is_object(name: bytes) -> bool:
    """Such a file is never written twice, and whatever is made later may come to rely on it."""
    return name.partition(b"/")[0] in (b"objects", b"lfs")


def group_of(name: bytes, head: bytes) -> bytes:
    """Names what must go back together: a ref with its log, or HEAD with its branch and index."""
    name = name.removeprefix(b"logs/")
    apart = name.startswith(_OWN_STATE) or is_object(name)
    return name if apart and head.strip() != b"ref: " + name else b"HEAD"


def repository_of(folder: bytes) -> bytes | None:
    """The `.git` that serves a folder, or the folder that such a file points to."""
    while not os.path.lexists(folder + b"/.git"):
        if folder == (folder := os.path.dirname(folder)):
            return None
    if folder == os.path.expanduser(b"~"):  # A repository of dotfiles is no project's.
        return None
    return os.fsencode(git_folder(os.fsdecode(folder)))


def linked_worktrees(git: bytes) -> Iterator[tuple[bytes, list[bytes]]]:
    """Where each is checked out, and the paths in `git` that work done there changes."""
    with suppress(OSError):
        for name in os.listdir(git + b"/worktrees"):
            own = git + b"/worktrees/" + name
            branch = _text(own + b"/HEAD").removeprefix(b"ref: ") or b"refs/none"
            yield _text(own + b"/gitdir"), [own, git + b"/" + branch, git + b"/logs/" + branch]


def _text(path: bytes) -> bytes:
    return os.fsencode(git_text(path))


def same_index(one: bytes, other: bytes) -> bool:
    """Even `git status` rewrites the index, with newer times for the same staged content."""
    if one[:12] != other[:12] or one[:4] != b"DIRC":
        return False
    return any(
        all(a == b for a, b in zip_longest(_staged(one, size), _staged(other, size)))
        for size in (20, 32)
    )


def staged_objects(index: bytes) -> list[bytes]:
    """A submodule's commit is in another repository, and `git add -N` names an unwritten object."""
    for size in (20, 32) if index[:4] == b"DIRC" else ():
        entries = list(_staged(index, size))
        if len(whole := [each for each in entries if isinstance(each, tuple)]) == len(entries):
            return [it[:size] for mode, it in whole if mode[2] != 0xE0 and not it[size] & 0x40]
    return []


def _staged(index: bytes, hash_size: int) -> Iterator[object]:
    """See gitformat-index(5). With the wrong size of hash, it yields what equals nothing."""
    version, at = index[7], 12
    try:
        for _ in range(int.from_bytes(index[8:12])):
            flags = int.from_bytes(index[at + 40 + hash_size : at + 42 + hash_size])
            name = at + 42 + hash_size + 2 * bool(flags & 0x4000)
            end = index.index(0, name + (version == 4))
            if version < 4 and min(end - name, 0xFFF) != flags & 0xFFF:
                raise ValueError
            yield index[at + 24 : at + 28], index[at + 40 : end]
            at = end + 1 if version == 4 else at + (end - at) // 8 * 8 + 8
    except ValueError:
        yield object()
