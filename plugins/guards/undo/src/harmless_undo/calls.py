"""One call's dealings with the store. They block, so they run in a thread."""

import asyncio
import os
import shutil
from collections.abc import Collection
from threading import Event
from typing import BinaryIO

from harmless_hookspecs import HarmlessError, ToolCall

from .journal import Journal
from .locks import hold
from .pruning import prune
from .records import Checkpoint
from .scanning import Interrupted
from .steps import HEARTBEAT, Steps
from .store import Store


class Call:
    def __init__(self, store: Store, turn: Checkpoint, tool_call: ToolCall) -> None:
        self.store, self.turn, self.tool_call = store, turn, tool_call
        self.stop = Event()
        self.lock: BinaryIO | None = None
        self.journal: Journal | None = None
        self.refusal: HarmlessError | None = None
        self.ran = self.ended = self.missed = False
        self._since = 0
        self._timer: asyncio.TimerHandle | None = None

    def begin(self, folders: list[bytes], paths: list[bytes], *, traced: bool) -> list[str]:
        """Returns why the checkpoint is not whole."""
        try:
            with self.store.opened() as contents:
                steps = Steps(self.store, contents, self.stop)
                steps.settle()
                self.lock = hold(self.store.place("running", self.turn.name))
                if traced:
                    self.journal = Journal(self.store.place("journals", os.urandom(8).hex()))
                journal = self.journal.name if self.journal else ""
                step = steps.begin(self._load(), folders, paths, journal)
        except Interrupted:
            return []
        except (OSError, HarmlessError) as error:
            if self.journal:
                self.journal.close()
                shutil.rmtree(self.store.folder / "journals" / self.journal.name, True)
            self.journal, self.missed = None, True
            return [str(error)]
        self._since = step.since
        return step.gaps

    def finish(
        self, doubt: str, goes_on: bool, jobs_in: list[bytes], spared: Collection[str] | None
    ) -> list[str]:
        """Returns the turn's gaps. With sessions to spare, old checkpoints are pruned too."""
        if not self._since:
            return []
        try:
            with self.store.opened() as contents:
                checkpoint, steps = self._load(), Steps(self.store, contents)
                if self.ran:
                    steps.finish(checkpoint, self._since, doubt, goes_on, jobs_in)
                else:
                    steps.withdraw(checkpoint, self._since)
                if spared is not None:
                    prune(self.store, contents, spared)
        except (OSError, HarmlessError) as error:
            self.store.mark_missed(self.turn.name)
            return [str(error)]
        return checkpoint.gaps

    def hand_over(self, paths: set[bytes], gone: bytes) -> None:
        assert self.journal
        try:
            with self.store.opened() as contents:
                steps = Steps(self.store, contents)
                since = steps.hand_over(self._load(), self.journal.name, paths, gone)
                self._since = since or self._since
        except (OSError, HarmlessError):
            self.store.mark_missed(self.turn.name)

    def pass_over(self) -> None:
        """Leave a gap, so that undo does not take an older turn for the latest."""
        try:
            with self.store.locked():
                checkpoint = self._load()
                checkpoint.add_gap("checkpoints were off")
                self.store.save(checkpoint)
        except OSError:
            self.store.mark_missed(self.turn.name)

    def beat(self) -> None:
        """Should the process be killed, this tells the call's changes from later ones."""
        if self.lock:
            os.utime(self.lock.fileno())
            self._timer = asyncio.get_running_loop().call_later(HEARTBEAT, self.beat)

    def release(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self.lock:
            self.lock.close()

    def end(self) -> None:
        """Neither the call nor a job of its will change anything more."""
        self.ended = True
        if self.journal:
            self.journal.close()

    def _load(self) -> Checkpoint:
        checkpoint = self.store.load(self.turn.name)
        checkpoint.session, checkpoint.prompt = self.turn.session, self.turn.prompt
        checkpoint.began = self.turn.began
        return checkpoint
