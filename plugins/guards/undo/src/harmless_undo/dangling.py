"""Finding what would name objects that git has pruned since, and so break a repository."""

import mmap
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from glob import escape, glob

from .contents import Contents
from .records import Change, Entry
from .repositories import is_object, split, staged_objects
from .view import View

_NAMING = (b"refs/", b"logs/", b"packed-refs", b"HEAD", b"index")
_ID = re.compile(rb"^(?:[0-9a-f]{40,64} (?=[0-9a-f]{40}))?\^?([0-9a-f]{40,64})\b", re.MULTILINE)


def dangling(contents: Contents, view: View, actions: dict[bytes, Change]) -> list[bytes]:
    """Git prunes nothing that a kept commit needs, so the tips are enough to look for."""
    restored = [(*split(path), action) for path, action in actions.items() if action.after]
    # Objects that the turn itself removed come back with the rest.
    refilled = {folder for folder, name, action in restored if is_object(name)}
    found = []
    for folder, name, action in restored:
        common = re.sub(rb"/worktrees/[^/]+$", b"", folder)
        if not name.startswith(_NAMING) or common in refilled:
            continue
        objects = view.real(common + b"/objects")
        if objects and os.path.isdir(objects) and not os.path.exists(objects + b"/info/alternates"):
            new = {*_ids(contents, name, action.after)} - {*_ids(contents, name, action.before)}
            found += [action.path] * bool(_missing(objects, new))
    return found


def _ids(contents: Contents, name: bytes, entry: Entry | None) -> Iterator[bytes]:
    if entry and entry.kind == "file" and not entry.is_stamp:
        data = contents.get(entry.digest)
        if name.startswith(b"logs/") and name != b"logs/refs/stash":
            data = data.rstrip().rpartition(b"\n")[2]  # Git bears with older entries that are lost.
        if name == b"index":
            yield from staged_objects(data)
        else:
            yield from (bytes.fromhex(each.decode()) for each in _ID.findall(data))


def _missing(objects: bytes, wanted: set[bytes]) -> set[bytes]:
    def is_loose(name: bytes) -> bool:
        return os.path.exists(b"%s/%s/%s" % (objects, name[:2], name[2:]))

    missing = {each for each in wanted if not is_loose(each.hex().encode())}
    for path in glob(escape(objects) + b"/pack/*.idx") if missing else ():
        with (
            suppress(OSError, ValueError),
            open(path, "rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as index,
        ):
            missing = {each for each in missing if not _is_listed(index, each)}
    # A partial clone fetches what it lacks.
    return set() if glob(escape(objects) + b"/pack/*.promisor") else missing


def _is_listed(index: mmap.mmap, wanted: bytes) -> bool:
    """See gitformat-pack(5): a table counts the ids up to each first byte, and the ids follow."""
    at = 8 + 4 * wanted[0]
    first, last = int.from_bytes(index[at - 4 : at]), int.from_bytes(index[at : at + 4])
    start = 1032 + first * len(wanted) * bool(wanted[0])
    return index.find(wanted, start, 1032 + last * len(wanted)) >= 0
