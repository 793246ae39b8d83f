"""`reflect/ledger.json`: which turns have been read, and what awaits review."""

from collections.abc import Iterable
from typing import ClassVar, Literal

from harmless_hookspecs import HarmlessError, Harness, MemoryScope, Value, replace
from harmless_plumbing import JsonFile, Lock

FORMAT_VERSION = 1


class Proposal(Value, frozen=True, kw_only=True):
    shown_as: ClassVar = {"session": "session_id", "directory": "project"}
    id: str
    kind: Literal["memory", "skill"]
    scope: MemoryScope
    text: str
    """The note, or the skill's steps."""
    name: str = ""
    description: str = ""
    tags: tuple[str, ...] = ()
    session: str
    directory: str | None
    """The session's project. None is a chat."""
    project_key: str | None = None
    """By which it follows a project that moves."""


class LedgerRecord(Value, frozen=True):
    version: int = FORMAT_VERSION
    proposals: tuple[Proposal, ...] = ()
    turns: tuple[str, ...] = ()
    """By id, which a fork shares with its origin."""


class Ledger:
    def __init__(self, harness: Harness) -> None:
        self._folder = harness.data_dir / "reflect"
        self._file = JsonFile(
            self._folder / "ledger.json",
            LedgerRecord,
            version=FORMAT_VERSION,
            lock=self._folder / ".writing.lock",
            advice="Mend it, or delete it to start afresh.",
            error=HarmlessError,
        )

    def read(self) -> LedgerRecord:
        return self._file.read() or LedgerRecord()

    def add(self, turns: Iterable[str], proposals: Iterable[Proposal]) -> None:
        """In one write, so that a kill can neither lose proposals nor have turns read again."""
        with self._file.locked():
            old = self.read()
            self._file.write(
                LedgerRecord(proposals=(*old.proposals, *proposals), turns=(*old.turns, *turns))
            )

    def remove(self, proposal_id: str) -> None:
        with self._file.locked():
            old = self.read()
            rest = tuple(each for each in old.proposals if each.id != proposal_id)
            self._file.write(replace(old, proposals=rest))

    def alone(self, doing: Literal["reading sessions", "saving a proposal"]) -> Lock:
        busy = HarmlessError(f"Another `reflect` is {doing}. Wait for it to end.")
        return Lock(self._folder / f".{doing.split()[0]}.lock", wait=0, busy=busy)
