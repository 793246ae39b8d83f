"""Saving before a call and comparing after it. All of this blocks, so it runs in a thread."""

import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from threading import Event

from harmless_hookspecs import replace

from .comparing import covers, differences, joined, with_moves
from .contents import Contents
from .journal import BACKGROUND, JOB, KILLED, Replay
from .locks import is_held
from .records import Change, Checkpoint, Damaged, Entry, Step, Target, is_a, is_under
from .repositories import linked_worktrees, repository_of
from .scanning import OverLimit, Scanner
from .store import Store

HEARTBEAT = 0.2
"""Seconds between the signs of life that a running call leaves."""

_OTHER_SESSION = "another session was at work too"
_WORKTREE = "another worktree uses it"
_PAUSE_AFTER_REFUSAL = 100


class Steps:
    """The work on a store that is open."""

    def __init__(self, store: Store, contents: Contents, stop: Event | None = None) -> None:
        self._store, self._contents = store, contents
        self._scanner = Scanner(store, contents, stop)
        self._seen: dict[bytes, Entry | None] = {}
        self._spent: list[Path] = []

    def begin(
        self, checkpoint: Checkpoint, folders: list[bytes], paths: list[bytes], journal: str
    ) -> Step:
        """Save what a call may change. With a journal, that is left until it is about to."""
        step = Step(checkpoint.tick(), [], journal=journal)
        for folder in folders:
            target = Target(folder, "traced" if journal else "workspace")
            step.targets += [target] if journal else self._saved(step, target)
            git = None if journal else repository_of(folder)
            if git and not is_under(git, [*folders, *step.paths("history")]):
                # Worktrees share a repository, and a scan could not tell whose work is whose.
                if os.path.basename(os.path.dirname(git)) == b"worktrees":
                    self._scanner.unwatched.add(os.path.dirname(os.path.dirname(git)))
                else:
                    step.targets += self._saved(step, Target(git, "history"))
        scanned = list(step.targets)
        for path in paths:
            if any(covers(self._contents, each.path, each.before, path) for each in scanned):
                step.targets.append(Target(path, "named"))
                continue
            step.targets += [Target(parent, "parent") for parent in _missing_parents(path)]
            step.targets += self._saved(step, Target(path, "declared"))
        for name in self._store.names("running"):
            if name != checkpoint.name and (other := self._store.load(name)).steps:
                for rival in other.steps:
                    _contest(step, rival)
                    _contest(rival, step)
                self._store.save(other)
        checkpoint.steps.append(step)
        checkpoint.unwatched = sorted({*checkpoint.unwatched, *self._scanner.unwatched})
        self._commit(checkpoint)
        return step

    def finish(
        self, checkpoint: Checkpoint, since: int, doubt: str, goes_on: bool, jobs_in: list[bytes]
    ) -> None:
        """Record what a call changed. `jobs_in` are the folders that untraced jobs may change."""
        step = next((step for step in checkpoint.steps if step.since == since), None)
        if not step:
            checkpoint.add_gap("the checkpoint vanished while a call ran")
        elif step.journal:
            step.background = goes_on
            self._replay(checkpoint, step, "", goes_on=goes_on)
        else:
            step.doubt = step.doubt or doubt
            self._compare(checkpoint, step)
        if jobs_in and not any(it.background and not it.journal for it in checkpoint.steps):
            checkpoint.steps.append(rest := Step(checkpoint.tick(), [], True, BACKGROUND))
            for folder in jobs_in:
                rest.targets += self._saved(rest, Target(folder, "workspace"))
        self._commit(checkpoint)

    def withdraw(self, checkpoint: Checkpoint, since: int) -> None:
        """The call did not run."""
        journals = [it.journal for it in checkpoint.steps if it.since == since and it.journal]
        self._spent += [self._store.place("journals", name) for name in journals]
        checkpoint.steps = [step for step in checkpoint.steps if step.since != since]
        self._commit(checkpoint)

    def hand_over(
        self, checkpoint: Checkpoint, journal: str, paths: set[bytes], gone: bytes
    ) -> int:
        """Record what a command has done so far, and stop following `paths`. Returns its tick."""
        for step in checkpoint.steps:
            if step.journal == journal:
                self._replay(checkpoint, step, JOB * step.background, goes_on=True, gone=gone)
                step.targets = [t for t in step.targets if t.role != "open" or t.path not in paths]
                self._commit(checkpoint)
                return step.since
        return 0

    def settle(self, *, live_jobs: bool = False) -> None:
        """Close the steps that no call will: those of jobs, and those of a killed process."""
        for name in self._store.names("running"):
            sign, alive = self._store.place("running", name), self._store.is_running(name)
            checkpoint = self._store.load(name)
            ticks = checkpoint.clock
            for step in list(checkpoint.steps):
                if step.journal:
                    live = is_held(self._store.place("journals", step.journal) / "log")
                    if not live or (step.background and live_jobs):
                        why = JOB if step.background else KILLED
                        self._replay(checkpoint, step, why, goes_on=live)
                elif step.background or not alive:
                    self._compare(
                        checkpoint, step, 0 if step.background else sign.stat().st_mtime_ns
                    )
            if checkpoint.clock != ticks:
                self._commit(checkpoint)
            if not (alive or checkpoint.steps):
                sign.unlink()

    def _commit(self, checkpoint: Checkpoint) -> None:
        self._contents.commit()  # A record must never name content that is not there yet.
        self._store.save(checkpoint)
        while self._spent:
            shutil.rmtree(self._spent.pop(), ignore_errors=True)

    def _saved(self, step: Step, target: Target) -> list[Target]:
        try:
            return [replace(target, before=self._look(target))]
        except OverLimit as error:
            step.gaps.append(f"{_shown(target.path)} {error}")
            return []

    def _look(self, target: Target) -> Entry | None:
        if target.role == "parent":
            return self._scanner.single(target.path)
        if target.role == "declared":
            return self._scanner.declared(target.path)
        if target.path not in self._seen:
            self._seen[target.path] = self._scan(target.path)
        return self._seen[target.path]

    def _scan(self, folder: bytes) -> Entry | None:
        """Finding out again that a folder is too large gets a hundredth of the time."""
        refused, began = self._store.memory.refused, time.monotonic()
        if folder in refused and began < refused[folder][0]:
            raise OverLimit(refused[folder][1])
        try:
            return self._scanner.workspace(folder)
        except OverLimit as error:
            pause = (time.monotonic() - began) * _PAUSE_AFTER_REFUSAL
            refused[folder] = (began + pause, str(error))
            raise

    def _replay(
        self, checkpoint: Checkpoint, step: Step, why: str, *, goes_on: bool, gone: bytes = b""
    ) -> None:
        folder, changes = self._store.place("journals", step.journal), list[Change]()
        try:
            changes += Replay(self._contents, self._scanner, step, why).changes(
                folder, goes_on, gone
            )
        except (OSError, ValueError):
            step.gaps.append("the record of a command's changes is missing or damaged")
        self._record(checkpoint, step, changes, goes_on=goes_on)
        self._spent += [folder] * (not goes_on)

    def _compare(self, checkpoint: Checkpoint, step: Step, last_alive: int = 0) -> None:
        found: dict[bytes, Change] = {}
        unsaved: dict[tuple[bytes, int], bytes] = {}
        for target in step.targets:
            if target.role == "named":
                continue
            try:
                after = self._look(target)
                for change in differences(self._contents, target.path, target.before, after):
                    if change.before and change.before.why:
                        unsaved[change.before.digest[8:], change.before.mode] = change.path
                    if not any(is_a("skipped", side) for side in (change.before, change.after)):
                        found[change.path] = change
                    found.setdefault(change.path, change)
            except OverLimit as error:
                step.gaps.append(f"{_shown(target.path)} {error}")
            except Damaged as error:
                step.gaps.append(str(error))
        own, scanned = _Declared(step), bool(step.paths("workspace"))
        changes = [
            replace(it, doubt=_doubt(step, it.to or it.path, own, last_alive), mixed=scanned)
            for it in with_moves(found, unsaved)
        ]
        for git in {
            b"".join(path.partition(b"/.git/")[:2])[:-1] for path in found if b"/.git/" in path
        }:
            for checkout, paths in linked_worktrees(git):
                # What is done in one that Harmless made is recorded there.
                ours = is_under(checkout, [*map(os.fsencode, self._store.data_dirs)])
                changes = [
                    replace(it, doubt=_WORKTREE) if is_under(it.path, paths) else it
                    for it in changes
                    if not (ours and is_under(it.path, paths))
                ]
        self._record(checkpoint, step, changes)

    def _record(
        self, checkpoint: Checkpoint, step: Step, changes: list[Change], *, goes_on: bool = False
    ) -> None:
        since, step.since = step.since, checkpoint.tick()
        changes = joined([], [replace(it, since=since, until=step.since) for it in changes])
        for index in [c for c in changes if self._contents.same_index(c.path, c.before, c.after)]:
            # Unless it may now name a new tree, which would not outlast an undo.
            objects = index.path.removesuffix(b"index") + b"objects/"
            if not any(change.path.startswith(objects) for change in changes):
                changes.remove(index)
        for gap in step.gaps:
            checkpoint.add_gap(gap)
        if not goes_on:
            checkpoint.steps.remove(step)
        if changes:
            checkpoint.changes = joined(checkpoint.changes, changes)
            checkpoint.in_place = joined(checkpoint.in_place, changes)
        if any(not change.doubt for change in changes):
            checkpoint.undone_at = 0  # A child may work on after its root's turn was undone.


class _Declared:
    """What a call said that it would write. To name a whole workspace is to say nothing."""

    def __init__(self, step: Step) -> None:
        workspace = step.paths("workspace")
        self.paths = [
            path
            for path in step.paths("declared") + step.paths("named")
            if not any(is_under(folder, [path]) for folder in workspace)
        ]
        self._parents = step.paths("parent")

    def __contains__(self, path: bytes) -> bool:
        return path in self._parents or is_under(path, self.paths)


def _contest(step: Step, rival: Step) -> None:
    step.contested += rival.paths("declared") + rival.paths("named") + rival.paths("parent")
    ours, theirs = step.paths("workspace"), rival.paths("workspace") + rival.paths("traced")
    if any(is_under(path, ours) for path in theirs) or any(is_under(p, theirs) for p in ours):
        step.doubt = _OTHER_SESSION


def _doubt(step: Step, path: bytes, own: _Declared, last_alive: int) -> str:
    declared = path in own
    # What the call was about to write gets the benefit of its last, unreported moments.
    grace = int(2 * HEARTBEAT * 1e9) if declared else 0
    if last_alive and _changed_at(path) >= last_alive + grace:
        return KILLED
    if is_under(path, step.contested):
        return _OTHER_SESSION
    return "" if declared else step.doubt


def _changed_at(path: bytes) -> int:
    """For something that is gone, no earlier than when it went."""
    while not os.path.lexists(path):
        path = os.path.dirname(path)
    return os.lstat(path).st_ctime_ns


def _missing_parents(path: bytes) -> Iterator[bytes]:
    while not os.path.lexists(path := os.path.dirname(path)):
        yield path


def _shown(path: bytes) -> str:
    return path.decode(errors="backslashreplace")
