"""Walking back and forth through the checkpoints. All of this blocks, so it runs in a thread."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from harmless_hookspecs import ConfigError, HarmlessError, Value

from .applying import apply_in_order
from .contents import Contents
from .planning import Left, Plan, Planner
from .records import Change, Checkpoint, Damaged, is_under
from .scanning import Scanner
from .steps import Steps
from .store import Store


class Scope(Value, frozen=True):
    """A session and the turns that it has, which a fork shares with its origin."""

    session: str
    turns: frozenset[str]

    def holds(self, checkpoint: Checkpoint) -> bool:
        # One whose record is lost could be anybody's.
        return checkpoint.session in (self.session, "") or checkpoint.turn in self.turns


class UndoRequest(Value, frozen=True):
    redo: bool
    turn: str | None
    scope: Scope | None
    force: bool = False
    uncertain: bool = False
    partial: bool = False

    @property
    def verb(self) -> str:
        return "redo" if self.redo else "undo"


@contextmanager
def settled(store: Store) -> Iterator[Contents]:
    try:
        with store.opened() as contents:
            Steps(store, contents).settle(live_jobs=True)
            yield contents
    except Damaged as error:
        raise HarmlessError(
            f"The checkpoint cannot be used: {error}. No file was changed."
        ) from None
    except OSError as error:
        raise HarmlessError(f"The checkpoints in {store.folder} cannot be used: {error}.") from None


def listed(store: Store, scope: Scope | None) -> list[Checkpoint]:
    """Newest first."""
    found = [each for each in store.checkpoints()[::-1] if scope is None or scope.holds(each)]
    return [it for it in found if it.changes or it.gaps or any(not s.background for s in it.steps)]


def find(store: Store, turn: str) -> Checkpoint:
    found = [each for each in store.checkpoints() if turn and each.turn.startswith(turn.lower())]
    if len(found) != 1:
        problem = "Several turns start with" if found else "There is no checkpoint of a turn"
        raise ConfigError(f"{problem} {turn!r}. The command `checkpoints` lists them.")
    return found[0]


def propose(store: Store, request: UndoRequest) -> tuple[Checkpoint, Plan]:
    with settled(store) as contents:
        checkpoint = _choose(store, request)
        return checkpoint, _plan(store, contents, checkpoint, request)


def plan_together(store: Store, newest_first: list[Checkpoint]) -> Plan:
    """What undoing each of them would come to."""
    with settled(store) as contents:
        planner = Planner(contents, Scanner(store, contents), force=False, uncertain=False)
        return planner.plan([change for each in newest_first[::-1] for change in each.in_place])


def carry_out(store: Store, request: UndoRequest, name: str, agreed: Plan) -> Plan:
    """Do what was proposed, unless the files have moved on."""
    with settled(store) as contents:
        checkpoint = store.load(name)
        plan = _plan(store, contents, checkpoint, request)
        if plan.actions != agreed.actions:
            raise HarmlessError(
                f"The files changed in the meantime, so nothing was done. Run {request.verb} again."
            )
        source, opposite = checkpoint.in_place, checkpoint.taken_back
        if request.redo:
            source, opposite = opposite, source
        _preserve(store, contents, checkpoint, plan)
        # First on record, so that the way back is known even if this process is killed.
        count = len(opposite)
        opposite += plan.actions
        contents.commit()
        store.save(checkpoint)
        failed = apply_in_order(contents, plan.actions)
        plan.left += [Left(action.path, "failed", why) for action, why in failed.items()]
        plan.actions = opposite[count:] = [each for each in plan.actions if each not in failed]
        source[:] = plan.remaining + [_reversed(action) for action in reversed(failed)]
        if not failed:
            latest = max(each.undone_at for each in store.checkpoints())
            checkpoint.undone_at = 0 if request.redo else latest + 1
        store.save(checkpoint)
        return plan


def _preserve(store: Store, contents: Contents, checkpoint: Checkpoint, plan: Plan) -> None:
    """Planning has saved all that is about to be displaced, but for large files."""
    for real, action in plan.displaced.items():
        assert action.before
        digest = action.before.digest
        if not contents.is_small(digest) and os.path.isfile(real):
            contents.large_files.put(real, link=True, digest=digest)
        if action.mixed:
            kept = store.place("kept", "")
            plan.kept_in = plan.kept_in or tempfile.mkdtemp("", f"{checkpoint.id}-", kept)
            project = os.fsencode(store.project)
            name = real[len(project) :] if is_under(real, [project]) else real
            os.makedirs(os.path.dirname(copy := os.fsencode(plan.kept_in) + name), exist_ok=True)
            contents.copy(digest, copy)


def _reversed(action: Change) -> Change:
    if action.to:
        return Change(action.to, None, None, to=action.path)
    return Change(action.path, action.after, action.before)


def _choose(store: Store, request: UndoRequest) -> Checkpoint:
    if request.turn is not None:
        return find(store, request.turn)
    checkpoints = listed(store, request.scope)
    candidates = [each for each in checkpoints if bool(each.undone_at) == request.redo]
    if candidates:
        return max(candidates, key=lambda each: (each.undone_at, each.name))
    where = "this session" if request.scope else "this project"
    if request.redo:
        raise HarmlessError(f"There is nothing to redo: no turn of {where} is undone.")
    if checkpoints:
        raise HarmlessError(f"There is nothing to undo: every saved turn of {where} is undone.")
    hint = " Add --project for the turns of other sessions." if request.scope else ""
    raise HarmlessError(f"There is nothing to undo: {where} has no checkpoint.{hint}")


def _plan(store: Store, contents: Contents, checkpoint: Checkpoint, request: UndoRequest) -> Plan:
    store.require_own(checkpoint)
    for name in store.names("running"):
        # Any other turn would take what undo changes during its call for its own work.
        if store.is_running(name) and (name >= checkpoint.name or store.load(name).steps):
            raise HarmlessError(
                f"A turn is still changing files in this project. Wait for it or abort it, "
                f"then {request.verb}."
            )
    if checkpoint.gaps and not (request.partial or request.redo):
        raise HarmlessError(
            f"Turn {checkpoint.id} has no complete checkpoint: {'; '.join(checkpoint.gaps)}. "
            "No file was changed. Add --partial to revert only what was saved, and go past it."
        )
    planner = Planner(
        contents, Scanner(store, contents), force=request.force, uncertain=request.uncertain
    )
    return planner.plan(checkpoint.taken_back if request.redo else checkpoint.in_place)
