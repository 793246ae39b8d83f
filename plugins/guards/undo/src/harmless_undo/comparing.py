"""From two saved states to changes, and from the changes of calls to those of a turn."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from stat import S_IMODE

from harmless_hookspecs import replace

from .contents import Contents
from .files import SPECIAL, TOO_LARGE, identity, look
from .records import Change, Entry, is_a, is_under


def differences(
    contents: Contents, path: bytes, before: Entry | None, after: Entry | None
) -> Iterator[Change]:
    """Only the folders that differ are opened. What a skipped one holds is not known."""
    if before == after:
        return
    if _bare(before) != _bare(after):
        yield Change(path, _bare(before), _bare(after))
    if not (_is_unopened(before) or _is_unopened(after)):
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


def with_moves(found: dict[bytes, Change], unsaved: dict[tuple[bytes, int], bytes]) -> list[Change]:
    """What a scan did not save can still be moved back, if it is seen elsewhere.

    `unsaved` has the paths that held such things, by identity and mode.
    """
    moves = {}
    for path, change in found.items() if unsaved else ():
        with suppress(OSError):
            # What a folder held is not listed as removed if an unopened one is in its place.
            hides = is_a("folder", change.before) and _is_unopened(change.after)
            if change.after and not hides and (status := look(path)):
                moves[unsaved.get((identity(status), S_IMODE(status.st_mode)), path)] = path
    moves = {source: to for source, to in moves.items() if source != to}
    sources, targets = list(moves), list(moves.values())
    rest = [
        replace(
            change,
            before=None if is_under(path, sources) else change.before,
            after=None if is_under(path, targets) else change.after,
        )
        for path, change in found.items()
    ]
    if any(is_under(it, targets) for it in sources) or any(is_under(it, sources) for it in targets):
        # One is in another's way, so all wait aside while the rest changes.
        out, back = [], []
        for number, (source, to) in enumerate(moves.items()):
            folder = os.path.commonpath([os.path.dirname(source), os.path.dirname(to)])
            aside = os.path.join(folder, b".harmless-moved-%d" % number)
            out.append(Change(source, None, None, to=aside))
            back.append(Change(aside, None, None, to=to))
        return out + rest + back
    first = {it.path for it in rest if any(is_under(to, [it.path]) for to in targets)}
    first |= {it.path for it in rest if is_under(it.path, targets)}
    return [
        *(it for it in rest if it.path in first),
        *(Change(source, None, None, to=to) for source, to in moves.items()),
        *(it for it in rest if it.path not in first),
    ]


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
                follows = last.since <= change.since or last.after == change.before
                first, mixed = last if follows else change, last.mixed
                change = replace(
                    change, before=first.before, since=first.since, mixed=mixed or change.mixed
                )
        if change.before != change.after:
            chain.append(change)
    return done + [change for chain in chains.values() for change in chain]


def _is_unopened(entry: Entry | None) -> bool:
    return entry is not None and entry.why not in ("", TOO_LARGE, SPECIAL)


def _continues(last: Change, change: Change) -> bool:
    at_once = last.until > change.since
    return last.doubt == change.doubt and (at_once or last.after == change.before)


def _bare(entry: Entry | None) -> Entry | None:
    return Entry("folder", entry.mode) if entry and entry.kind == "folder" else entry
