"""Taking the files back over many turns at once, for `/rewind`."""

import asyncio
from datetime import datetime

from harmless_hookspecs import CommandContext, HarmlessError, Turn, printable

from .command import DOUBT, outcome_of, root_of, scope_of, tell_model
from .history import UndoRequest, carry_out, listed, plan_together, propose, settled
from .pruning import pruned_turns
from .records import Checkpoint, is_a
from .repositories import split
from .showing import action_rows, left_lines, left_rows, lines, name_of
from .store import Store

_FILES_IN_A_PREVIEW = 8


class FileHistory:
    def __init__(self, context: CommandContext) -> None:
        self._context, self._store = context, Store(context.harness)
        self._checkpoints: list[Checkpoint] = []
        self._turns = context.require_session().turns
        self._scope, self._root = scope_of(context, project=False), root_of(context)

    def load(self) -> "FileHistory":
        if self._store.folder.exists():
            with settled(self._store):
                found = listed(self._store, self._scope)
            self._checkpoints = [each for each in found if not each.undone_at]
            pruned = set(pruned_turns(self._store))
            self._checkpoints += [
                Checkpoint(f"0-{turn.id}", gaps=["it is too old, and was dropped"])
                for turn in self._turns
                if turn.id in pruned
            ]
        return self

    def changed_by(self, turn: Turn) -> list[str]:
        changes = (it for each in self._checkpoints if each.turn == turn.id for it in each.in_place)
        files = (it for it in changes if not is_a("folder", it.after or it.before))
        paths = dict.fromkeys(it.path for it in files if not split(it.path)[0])
        return [name_of(path, self._root) for path in paths]

    async def preview(self, turn: Turn) -> str:
        if not (checkpoints := self._since(turn)):
            return ""
        plan = await asyncio.to_thread(plan_together, self._store, checkpoints)
        gaps = (gap for each in checkpoints for gap in each.gaps)
        return "\n".join(
            [
                *lines(action_rows(plan, self._root, redo=False), most=_FILES_IN_A_PREVIEW),
                *left_lines(left_rows(plan, self._root), _FILES_IN_A_PREVIEW),
                *[DOUBT] * ("in doubt" in plan.remarks.values()),
                *(f"A checkpoint is incomplete: {printable(gap)}." for gap in gaps),
            ]
        )

    async def revert(self, turn: Turn) -> bool:
        context, store, checkpoints = self._context, self._store, self._since(turn)
        if broken := next((each for each in checkpoints if each.gaps), None):
            raise HarmlessError(
                f"Turn {broken.id} has no complete checkpoint: {'; '.join(broken.gaps)}. Nothing "
                "was changed. Pick a later turn, or revert what was saved with `/undo --partial`."
            )
        whole = True
        for each in checkpoints:
            request = UndoRequest(False, each.turn, self._scope)
            checkpoint, plan = await asyncio.to_thread(propose, store, request)
            plan = await asyncio.to_thread(carry_out, store, request, checkpoint.name, plan)
            tell_model(context, request, checkpoint, plan)
            said = lines(action_rows(plan, self._root, redo=False))
            said += left_lines(left_rows(plan, self._root))
            if plan.left or plan.kept_in or checkpoint.unwatched:
                said.append(outcome_of(context, request, checkpoint, plan))
            context.print("\n".join([f'Undid "{printable(checkpoint.prompt[:60])}"', *said]))
            whole = whole and not plan.left
            if plan.having("failed"):
                break
        context.print("`/redo` brings the files back, a turn at a time.")
        return whole

    def _since(self, turn: Turn) -> list[Checkpoint]:
        """Newest first. Only the clock can place a command, or a turn that a rewind dropped."""
        ids = [each.id for each in self._turns]
        earlier, later = set(ids[: ids.index(turn.id)]), set(ids[ids.index(turn.id) :])
        began = datetime.fromisoformat(turn.at).timestamp() * 1e9 if turn.at else float("inf")
        return [
            each
            for each in self._checkpoints
            if each.turn in later or (each.turn not in earlier and each.began >= began)
        ]
