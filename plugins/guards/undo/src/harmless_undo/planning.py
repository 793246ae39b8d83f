"""Working out how to take changes back without losing what was done since."""

import os
from itertools import groupby
from typing import Literal

from msgspec import Struct

from harmless_hookspecs import replace

from .comparing import by_path
from .contents import Contents
from .coverage import CACHES
from .dangling import dangling
from .files import SPECIAL, TOO_LARGE
from .journal import JOB
from .merging import merge
from .records import Change, Entry, is_a, is_under, moved
from .repositories import group_of, is_object, split
from .scanning import Scanner
from .view import View

Status = Literal["overlap", "uncertain", "blocked", "uncovered", "failed"]


class Left(Struct, frozen=True):
    """A path that stays as it is."""

    path: bytes
    status: Status
    why: str


class Plan(Struct):
    actions: list[Change] = []
    """In order, from what is there now to what should be."""
    displaced: dict[bytes, Change] = {}
    """The actions that remove or replace a file, by where that file is now."""
    remarks: dict[bytes, str] = {}
    left: list[Left] = []
    remaining: list[Change] = []
    """The changes that will still be in place."""
    kept_in: str = ""
    """Where copies of the files that may hold the user's work were put."""

    def having(self, *statuses: Status) -> list[Left]:
        return [each for each in self.left if each.status in statuses]


class _Overlap(Exception):
    pass


class Planner:
    """Raises `Damaged` if content that it needs is not in the store."""

    def __init__(
        self, contents: Contents, scanner: Scanner, *, force: bool, uncertain: bool
    ) -> None:
        self._contents, self._view = contents, View(scanner)
        self._force, self._uncertain = force, uncertain
        self._plan = Plan()
        self._stuck: list[bytes] = []
        """Both ends of the moves that stay."""
        self._lost: list[Change] = []
        """The changes to what was not saved."""
        # These hold the stretch between two moves that is being planned.
        self._taken: dict[bytes, list[Change]] = {}
        self._actions: dict[bytes, Change] = {}
        self._stay: dict[bytes, list[Change]] = {}

    def plan(self, changes: list[Change]) -> Plan:
        self._lost = [c for c in changes if c.before and c.before.why not in ("", SPECIAL)]
        stretches = [list(group) for _, group in groupby(changes, lambda each: bool(each.to))]
        for stretch in reversed(stretches):
            if stretch[0].to:
                for move in reversed(stretch):
                    self._move_back(move)
            else:
                self._revert(stretch)
        return self._plan

    def _move_back(self, move: Change) -> None:
        plan, view, source, to = self._plan, self._view, move.path, move.to
        if view.exists(source) and not view.exists(to):
            return
        if move.doubt and not self._uncertain:
            plan.left.append(Left(to, "uncertain", move.doubt))
        elif not view.exists(to):
            plan.left.append(Left(source, "blocked", "it is no longer where it was moved to"))
        elif view.exists(source) or not is_a("folder", view.entry(os.path.dirname(source))):
            plan.left.append(Left(to, "blocked", "its old place is taken or gone"))
        else:
            view.do(action := Change(to, None, None, to=source))
            plan.actions.append(action)
            plan.left = [replace(it, path=moved(it.path, to, source)) for it in plan.left]
            plan.remaining = [replace(it, path=moved(it.path, to, source)) for it in plan.remaining]
            return
        self._stuck += source, to
        plan.remaining.insert(0, move)

    def _revert(self, changes: list[Change]) -> None:
        plan, view = self._plan, self._view
        self._taken, self._actions, self._stay = {}, {}, {}
        for path, chain in by_path(changes).items():
            passing = not (chain[0].before or chain[-1].after or view.exists(path))
            if passing and {change.doubt for change in chain} == {"", JOB}:
                continue  # A job's log, which the turn made and removed.
            doubted = [change for change in chain if change.doubt and not self._uncertain]
            if doubted:
                plan.left.append(Left(path, "uncertain", doubted[-1].doubt))
                self._stay[path] = doubted
            self._taken[path] = [change for change in chain if change not in doubted]
            if self._taken[path]:
                self._consider(path)
        for path in dangling(self._contents, view, self._actions):
            self._leave(path, "blocked", "git has since deleted the commits or files that it named")
        self._keep_repositories_in_step()
        count = -1
        while count != (count := len(self._stay)):  # What one rule leaves can bring in the other.
            for path in sorted(self._actions):
                self._require_folder(self._actions[path])
            self._keep_last_copies()
        for path, action in list(self._actions.items()):
            if path.endswith(b"/.git") and not action.after:
                self._remove_objects(path + b"/objects")
        for path in sorted(self._actions, reverse=True):
            self._require_empty(self._actions[path])
        self._keep_objects()
        for path, action in sorted(self._actions.items()):
            if action.after and action.after.kind != "folder":
                self._contents.require(action.after.digest)
            old, new, real = action.before, action.after, view.real(path)
            if real and old and old.kind == "file" and not (new and new.digest == old.digest):
                plan.displaced.setdefault(real, action)
            view.do(action)
            plan.actions.append(action)
        plan.remaining[:0] = [change for chain in self._stay.values() for change in chain]

    def _consider(self, path: bytes) -> None:
        if self._stuck and is_under(path, self._stuck):
            return self._leave(path, "blocked", "a later move stays")
        now = wanted = self._view.entry(path)
        chain = [self._resolved(change, now) for change in self._taken[path]]
        sides = [now, *(change.before for change in chain)]
        sides += [each.after for each in chain if each.after and each.after.why != TOO_LARGE]
        if unknown := next((side for side in sides[::-1] if side and side.why), None):
            return self._leave(path, "uncovered", unknown.why)
        mixed = any(change.mixed or change.doubt for change in chain) and is_a("file", now)
        remark = "in doubt" * mixed
        try:
            for change in reversed(chain):
                wanted = self._take_back(change, wanted)
            if wanted != chain[0].before and is_a("file", wanted):
                remark = "the edits made since are kept"
        except _Overlap:
            if not self._force:
                return self._leave(
                    path, "overlap", f"it was {'changed' if now else 'removed'} since"
                )
            wanted, remark, mixed = chain[0].before, "the edits made since are overwritten", True
        if wanted and wanted.is_stamp:
            return self._leave(path, "uncovered", "what it held before was not saved")
        if wanted != now:
            self._actions[path] = Change(path, now, wanted, mixed=mixed)
            self._plan.remarks[path] = remark
        return None

    def _resolved(self, change: Change, now: Entry | None) -> Change:
        """A file that was not saved is known by its content once anything has read it."""
        sides = []
        for side in (change.before, change.after):
            unsaved = side and (side.is_stamp or (side.why == TOO_LARGE and side is change.after))
            if side and unsaved and (digest := self._contents.known(side.digest[-8:])):
                side = Entry("file", side.mode or (now.mode if now else 0), digest)
            sides.append(side)
        return replace(change, before=sides[0], after=sides[1])

    def _take_back(self, change: Change, now: Entry | None) -> Entry | None:
        before, after, contents = change.before, change.after, self._contents
        repacked = split(change.path)[0] + b"/packed-refs" in self._taken
        if after and not (now or repacked) and self._is_packed(change.path):
            # A file takes the place of what is packed, but cannot stand for no ref at all.
            if before and not after.is_stamp and self._is_packed(change.path, after):
                return before
            raise _Overlap
        if now in (before, after) or contents.same_index(change.path, after, now):
            return before
        if contents.same_index(change.path, before, after):
            return now
        if not (before and after and now and before.kind == after.kind == now.kind):
            if before is None and is_a("folder", after) and is_a("folder", now):
                return None  # Only its mode differs.
            if after is None and is_a("folder", before) and is_a("folder", now):
                return now
            raise _Overlap
        mode = before.mode if now.mode == after.mode else now.mode
        if before.digest == after.digest:
            return Entry(now.kind, mode, now.digest)
        if now.digest in (before.digest, after.digest):
            return Entry(now.kind, mode, before.digest)
        by_lines = now.kind == "file" and split(change.path)[1] in (b"", b"config", b"packed-refs")
        if not (by_lines and all(contents.is_small(side.digest) for side in (after, before, now))):
            raise _Overlap
        if (merged := merge(*(contents.get(it.digest) for it in (after, before, now)))) is None:
            raise _Overlap
        return Entry("file", mode, contents.put(merged))

    def _is_packed(self, path: bytes, like: Entry | None = None) -> bool:
        """A ref that git has packed is no longer a file, but it is still there."""
        folder, name = split(path)
        entry = name.startswith(b"refs/") and self._final(folder + b"/packed-refs")
        line = b"%s %s\n" % (self._contents.get(like.digest).strip() if like else b"", name)
        return bool(entry and entry.digest and line in self._contents.get(entry.digest))

    def _keep_repositories_in_step(self) -> None:
        groups: dict[tuple[bytes, bytes], list[bytes]] = {}
        heads: dict[bytes, bytes] = {}
        for path in self._taken:
            folder, name = split(path)
            if folder and folder not in heads:
                head = self._view.entry(folder + b"/HEAD")
                heads[folder] = self._contents.get(head.digest) if head and head.digest else b""
            if folder:
                groups.setdefault((folder, group_of(name, heads[folder])), []).append(path)
        for (folder, group), paths in groups.items():
            going = [self._actions[path] for path in paths if path in self._actions]
            # The user has since checked out a branch that the turn made.
            adopted = group == b"HEAD" and not any(
                folder + name in self._taken for name in (b"/HEAD", b"/logs/HEAD")
            )
            ends = [it.path for it in going if not it.after and b".git/refs/heads/" in it.path]
            adopted &= not all(map(self._is_packed, ends))
            if any(path in self._stay for path in paths) or (adopted and not self._force):
                for action in (each for each in going if each.before):
                    self._leave(action.path, "overlap", "the repository has moved on")

    def _keep_last_copies(self) -> None:
        gone = {
            c.before.digest
            for each in self._stay.values()
            for c in each
            if c.before and not c.after
        }
        vanished = any(not (change.after and change.after.why) for change in self._lost)
        altered = vanished or any(c.before and c.before.why == TOO_LARGE for c in self._lost)
        for path, action in list(self._actions.items()):
            if not (action.before and action.before.kind == "file"):
                continue
            if action.before.digest in gone:
                self._leave(path, "blocked", "it is the only copy of a file that cannot go back")
            elif not self._uncertain and (
                (vanished and not action.after)
                or (altered and any(c.after and c.after.why for c in self._taken[path]))
            ):
                self._leave(path, "uncertain", "it may be all that is left of what was not saved")

    def _remove_objects(self, path: bytes) -> None:
        """Those of the later turns stayed when these were undone, and go with their repository."""
        entry = self._view.entry(path)
        if entry and not entry.why and path not in self._stay:
            self._actions.setdefault(path, Change(path, entry, None))
            for name in self._view.names(path):
                self._remove_objects(path + b"/" + name)

    def _keep_objects(self) -> None:
        """A repository, or its store of objects, is removed wholly or not at all."""
        for path, action in list(self._actions.items()):
            folder, name = split(path)
            whole = folder + b"/objects" if is_object(name) else folder
            if action.after or not folder:
                continue
            if folder in self._stay or whole in self._stay:
                self._leave(path)
            elif is_object(name) and self._final(whole) and not name.endswith(b".lock"):
                del self._actions[path]

    def _require_empty(self, action: Change) -> None:
        if not is_a("folder", action.before) or is_a("folder", action.after):
            return
        for name in set(self._view.names(action.path)) - CACHES:
            inner = self._actions.get(action.path + b"/" + name)
            if inner is None or inner.after is not None:
                inside = split(action.path)[1]
                if inside.startswith((b"objects/", b"refs/", b"logs", b"worktrees")):
                    del self._actions[action.path]  # Git makes these as it needs them.
                else:
                    self._leave(action.path, "blocked", "it holds files that stay")
                return

    def _require_folder(self, action: Change) -> None:
        if action.before is not None:
            return
        missing, parent = [], os.path.dirname(action.path)
        while (entry := self._final(parent)) is None:
            missing.append(parent)
            parent = os.path.dirname(parent)
        if entry.kind != "folder":
            self._leave(action.path, "blocked", "something else is in place of its folder")
        elif missing and not (self._force or split(missing[-1])[0]):
            self._leave(action.path, "overlap", "its folder was removed since")
        else:
            self._actions |= {path: Change(path, None, Entry("folder", 0o755)) for path in missing}

    def _final(self, path: bytes) -> Entry | None:
        action = self._actions.get(path)
        return action.after if action else self._view.entry(path)

    def _leave(self, path: bytes, status: Status | None = None, why: str = "") -> None:
        self._actions.pop(path, None)
        self._plan.left += [Left(path, status, why)] if status else []
        self._stay[path] = self._taken.get(path, []) + self._stay.get(path, [])
