"""Dropping old checkpoints, and the content that only they needed."""

from collections.abc import Collection

from harmless_core import write_private
from harmless_plumbing import text_or_empty

from .contents import Contents
from .locks import is_held
from .records import Checkpoint, Entry
from .settings import MEGABYTE
from .snapshots import kept_entries
from .store import NEWER, Store

_REMEMBERED = 20_000


def pruned_turns(store: Store) -> list[str]:
    """So that a turn whose checkpoint is gone does not pass for one that changed nothing."""
    return text_or_empty(store.folder / "pruned").split()


def prune(store: Store, contents: Contents, open_sessions: Collection[str]) -> None:
    limits = store.settings
    # A sweep reads every record, so it waits until there is a tenth more than before.
    too_many = len(store.names("turns")) > limits.keep_turns * 1.1
    largest = limits.max_store_mb * MEGABYTE
    if not (too_many or contents.size > max(largest, contents.size_after_sweep * 1.1)):
        return
    live = set(open_sessions)
    for name in store.names("sessions"):
        if is_held(sign := store.place("sessions", name)):
            live.add(name)
        else:
            sign.unlink()
    checkpoints = store.checkpoints()
    if any(NEWER in each.gaps for each in checkpoints):
        return  # What content it needs cannot be known.
    old = [each for each in checkpoints[:-1] if each.session not in live and not each.steps]
    count = max(len(checkpoints) - limits.keep_turns, 0)
    if not (old or contents.size > largest):
        return
    while True:
        gone = [*pruned_turns(store), *(each.turn for each in old[:count])][-_REMEMBERED:]
        write_private(store.folder / "pruned", "\n".join(gone).encode())
        for checkpoint in old[:count]:
            store.forget(checkpoint.name)
        del old[:count]
        wanted = [entry for each in store.checkpoints() for entry in _entries(each)]
        contents.sweep(wanted + kept_entries(store))
        if not old or contents.size <= largest:
            return
        count = (len(old) + 1) // 2


def _entries(checkpoint: Checkpoint) -> list[Entry | None]:
    changes = (*checkpoint.changes, *checkpoint.in_place, *checkpoint.taken_back)
    return [
        *(entry for change in changes for entry in (change.before, change.after)),
        *(target.before for step in checkpoint.steps for target in step.targets),
    ]
