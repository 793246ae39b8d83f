"""From two saved states to changes, and from the changes of calls to those of a turn."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from harmless_hookspecs import replace

from .contents import Contents
from .files import identity, look
from .records import Change, Entry, is_a, is_under


def differences(
    contents: Contents, path: bytes, before: Entry | None, after: Entry | None
) -> Iterator[Change]:
    """Only the folders that differ are opened. What a skipped one holds is not known."""
    if before == after:
        return
    if _bare(before) != _bare(after):
        yield Change(path, _bare(before), _bare(after))
    if not (is_a("skipped", before) or is_a("skipped", after)):
        old, new = contents.tree(before), contents.tree(after)
        for name in sorted(old.keys() | new.keys()):
            if old.get(name) != new.get(name):
                yield from differences(contents, path + b"/" + name, old.get(name), new.get(name))


def covers(contents: Contents, root: bytes, entry: Entry | None, path: bytes) -> bool:
    """Whether a saved tree holds what is at this path."""
    if not is_under(path, [root]):
        return False
    for name in filter(None, path[len(root) :].split(b"/")):
        entry = contents.tree(entry).get(name)
    return entry is not None and entry.kind != "skipped"


def by_path(changes: Iterable[Change]) -> dict[bytes, list[Change]]:
    """Each path's changes in order, with a folder ahead of what it holds."""
    grouped: dict[bytes, list[Change]] = {}
    for change in changes:
        grouped.setdefault(change.path, []).append(change)
    return dict(sorted(grouped.items()))


def with_moves(found: dict[bytes, Change], unsaved: dict[bytes, bytes]) -> list[Change]:
    """What a scan did not save can still be moved back, if it is seen elsewhere.

    `unsaved` has the paths that held such things, by identity. The result is in a workable order.
    """
    moves = {}
    for path, change in found.items() if unsaved else ():
        with suppress(OSError):
            if change.after and (status := look(path)):
                moves[unsaved.get(identity(status), path)] = path
    moves = {source: to for source, to in moves.items() if source != to}
    ordered: list[Change] = []
    while ready := [source for source, to in moves.items() if to not in moves]:
        ordered += [Change(source, None, None, to=moves.pop(source)) for source in ready]
    sources, targets = [move.path for move in ordered], [move.to for move in ordered]
    first, last = [], []
    for path, change in found.items():
        if is_under(path, targets):
            first += [] if is_under(path, sources) else [replace(change, after=None)]
        elif is_under(path, sources):
            last.append(replace(change, before=None))
        else:
            (first if any(is_under(to, [path]) for to in targets) else last).append(change)
    return first + ordered + last


def joined(earlier: list[Change], later: list[Change]) -> list[Change]:
    """Changes of a path become one, unless someone else changed it, or a move came, between."""
    done: list[Change] = []
    chains: dict[bytes, list[Change]] = {}
    for index, change in enumerate((*earlier, *later)):
        if change.to:
            done += (*(each for chain in chains.values() for each in chain), change)
            chains = {}
            continue
        chain = chains.setdefault(change.path, [])
        if chain and index >= len(earlier):
            if change.doubt and chain[-1].until > change.since:
                # A call that ran meanwhile accounts for part of it, or for all.
                change = replace(change, before=chain[-1].after)
            while chain and _continues(chain[-1], change):
                last = chain.pop()
                first, mixed = last if last.since <= change.since else change, last.mixed
                change = replace(
                    change, before=first.before, since=first.since, mixed=mixed or change.mixed
                )
        if change.before != change.after:
            chain.append(change)
    return done + [change for chain in chains.values() for change in chain]


def _continues(last: Change, change: Change) -> bool:
    at_once = last.until > change.since
    return last.doubt == change.doubt and (at_once or last.after == change.before)


def _bare(entry: Entry | None) -> Entry | None:
    return Entry("folder", entry.mode) if entry and entry.kind == "folder" else entry
