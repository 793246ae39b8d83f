"""Changing the files. Each is replaced wholly or not at all, and no link is followed."""

import os
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import groupby

from .contents import Contents
from .coverage import CACHES
from .records import Change, Entry, is_a


def apply_in_order(contents: Contents, actions: Iterable[Change]) -> dict[Change, str]:
    """Do all that can be done, and return why each of the rest failed, in their order."""
    failed: dict[Change, str] = {}
    for are_moves, group in groupby(actions, lambda action: bool(action.to)):
        for batch in ([move] for move in group) if are_moves else [list(group)]:
            if failed:
                failed |= dict.fromkeys(batch, "an earlier step failed")
            else:
                whys = apply(contents, batch)
                failed |= {action: whys[action.path] for action in batch if action.path in whys}
    return failed


def apply(contents: Contents, actions: Iterable[Change]) -> dict[bytes, str]:
    """For one move, or for changes of different paths. Returns why each failed that did."""
    failures: dict[bytes, str] = {}
    downwards = sorted(actions, key=lambda action: action.path)

    def each(work: Callable[[Change], None], ordered: Iterable[Change]) -> None:
        for action in ordered:
            folder = os.path.dirname(action.path)
            if action.path in failures:
                continue
            try:
                if os.path.realpath(folder) != folder:
                    failures[action.path] = "a link is in place of its folder"
                else:
                    work(action)
            except OSError as error:
                failures[action.path] = error.strerror or str(error)

    each(_move, (each for each in downwards if each.to))
    each(_clear, filter(_is_in_the_way, reversed(downwards)))
    each(lambda action: _put(contents, action), (each for each in downwards if each.after))
    each(_set_mode, (each for each in reversed(downwards) if is_a("folder", each.after)))
    return failures


def _move(action: Change) -> None:
    folder = os.path.dirname(action.to)
    if os.path.lexists(action.to) or os.path.realpath(folder) != folder:
        raise OSError("its place has been taken")
    with _writable(os.path.dirname(action.path)), _writable(folder):
        os.rename(action.path, action.to)


def _is_in_the_way(action: Change) -> bool:
    folder_or_not = is_a("folder", action.before) != is_a("folder", action.after)
    return action.before is not None and (action.after is None or folder_or_not)


def _clear(action: Change) -> None:
    with _writable(os.path.dirname(action.path)):
        if not is_a("folder", action.before):
            os.unlink(action.path)
            return
        for name in CACHES.intersection(os.listdir(action.path)):
            shutil.rmtree(action.path + b"/" + name)
        os.rmdir(action.path)


def _put(contents: Contents, action: Change) -> None:
    before, after, folder = action.before, action.after, os.path.dirname(action.path)
    assert after
    if before and (before.kind, before.digest) == (after.kind, after.digest):
        if after.kind == "file":
            _set_mode(action)
        return
    with _writable(folder):
        if after.kind == "folder":
            os.mkdir(action.path, 0o700)
            return
        draft = os.path.join(folder, f".harmless-{os.urandom(6).hex()}.tmp".encode())
        try:
            if after.kind == "link":
                os.symlink(contents.get(after.digest), draft)
            else:
                _write(contents, after, draft, action.path)
            os.replace(draft, action.path)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(draft)


def _write(contents: Contents, entry: Entry, draft: bytes, replacing: bytes) -> None:
    os.close(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
    contents.copy(entry.digest, draft)
    with suppress(FileNotFoundError, PermissionError):
        old = os.lstat(replacing)
        os.chown(draft, old.st_uid, old.st_gid)
    os.chmod(draft, entry.mode)


def _set_mode(action: Change) -> None:
    assert action.after
    os.chmod(action.path, action.after.mode)


@contextmanager
def _writable(folder: bytes) -> Iterator[None]:
    """A turn may have made a folder read-only after filling it."""
    mode = stat.S_IMODE(os.stat(folder).st_mode)
    if mode & stat.S_IWUSR:
        yield
        return
    os.chmod(folder, mode | stat.S_IWUSR)
    try:
        yield
    finally:
        os.chmod(folder, mode)
