"""The ledger: a JSONL file that only grows, and what it adds up to."""

import codecs
import os
from collections import defaultdict
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Annotated, ClassVar, Literal

import msgspec
from msgspec import Meta, Struct, field

from harmless_hookspecs import Harness, Value, to_json
from harmless_plumbing import private

Count = Annotated[int, Meta(ge=0)]


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


class Line(Value, frozen=True, kw_only=True):
    version: Literal[1] = 1
    at: Annotated[datetime, Meta(tz=True)] = field(default_factory=_now)


class Work(Value, frozen=True):
    """What one session did on a branch."""

    shown_as: ClassVar = {"session": "session_id"}
    session: str
    log: str
    turns: Count = 1
    steps: Count = 0
    tool_calls: Count = 0
    seconds: float = 0
    input: Count = 0
    output: Count = 0

    @property
    def tokens(self) -> int:
        return self.input + self.output

    def __add__(self, other: "Work") -> "Work":
        return Work(
            self.session,
            self.log,
            self.turns + other.turns,
            self.steps + other.steps,
            self.tool_calls + other.tool_calls,
            round(self.seconds + other.seconds, 2),
            self.input + other.input,
            self.output + other.output,
        )


class Evidence(Value, frozen=True):
    head: str
    tests: Literal["passed", "failed", "not run"]
    blockers: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    record: str | None = None


class Quality(Value, frozen=True):
    score: Annotated[int, Meta(ge=0, le=100)]
    deductions: dict[str, int]
    shortfalls: tuple[str, ...]
    """Why it does not count as a quality pull request. With none, it counts."""


class Outcome(Value, frozen=True):
    state: str
    review: str
    mergeable: str
    checks: str


class Turn(Line, frozen=True, tag="turn"):
    repository: str
    branch: str
    work: Work


class Close(Line, frozen=True, tag="close"):
    repository: str
    branch: str
    label: str
    url: str | None = None
    evidence: Evidence | None = None
    quality: Quality | None = None


class Verification(Line, frozen=True, tag="verification"):
    url: str
    outcome: Outcome


class Branched(Line, frozen=True, tag="branch"):
    """The turns on `base` since then count under `branch`."""

    repository: str
    branch: str
    base: str
    since: Annotated[datetime, Meta(tz=True)]


Entry = Turn | Close | Verification | Branched


_DECODER = msgspec.json.Decoder(Entry)


class PullRequest(Struct):
    number: int
    close: Close
    sessions: dict[str, Work] = {}
    verifications: list[Verification] = []

    @property
    def tokens(self) -> int:
        return sum(work.tokens for work in self.sessions.values())

    @property
    def is_quality(self) -> bool:
        return self.close.quality is not None and not self.close.quality.shortfalls


class Ledger:
    def __init__(self, path: Path) -> None:
        self.pull_requests: list[PullRequest] = []
        self._turns: defaultdict[tuple[str, str], list[Turn]] = defaultdict(list)
        self.latest: dict[tuple[str, str], PullRequest] = {}
        self.damaged: dict[int, str] = {}
        self.entries = 0
        data = path.read_bytes() if path.exists() else b""
        for number, line in enumerate(data.removeprefix(codecs.BOM_UTF8).split(b"\n"), 1):
            try:
                if line.strip():
                    self._add(_DECODER.decode(line))
            except (msgspec.DecodeError, ValueError, OverflowError, RecursionError) as error:
                self.damaged[number] = (
                    "from a newer Harmless" if "$.version" in str(error) else str(error)
                )

    @cached_property
    def open(self) -> dict[tuple[str, str], dict[str, Work]]:
        """By repository and branch, then by session: the work since the branch was closed."""
        return {key: _count({}, turns) for key, turns in self._turns.items() if turns}

    def _add(self, entry: Entry) -> None:
        entry.at.astimezone()  # Raises for a date that cannot be shown.
        self.entries += 1
        if isinstance(entry, Turn):
            self._turns[entry.repository, entry.branch].append(entry)
        elif isinstance(entry, Branched):
            for turn in self._turns.pop((entry.repository, entry.base), []):
                branch = entry.branch if turn.at >= entry.since else entry.base
                self._turns[entry.repository, branch].append(turn)
        elif isinstance(entry, Close):
            self._close(entry)
        else:
            for pull_request in self.pull_requests:
                if pull_request.close.url == entry.url:
                    pull_request.verifications.append(entry)

    def _close(self, close: Close) -> None:
        key = close.repository, close.branch
        current = self.latest.get(key)
        if current is None or not _same_change(current.close, close):
            current = self.latest[key] = PullRequest(len(self.pull_requests) + 1, close)
            self.pull_requests.append(current)
        current.close = close
        _count(current.sessions, self._turns.pop(key, []))


def _same_change(earlier: Close, later: Close) -> bool:
    """A second try at one pull request must not count as another."""
    if earlier.url and later.url:
        return earlier.url == later.url
    return bool(
        earlier.evidence and later.evidence and earlier.evidence.head == later.evidence.head
    )


def _count(sessions: dict[str, Work], turns: list[Turn]) -> dict[str, Work]:
    for work in (turn.work for turn in turns):
        sessions[work.session] = sessions[work.session] + work if work.session in sessions else work
    return sessions


def ledger_path(harness: Harness) -> Path:
    return harness.data_dir / "scorecard" / "ledger.jsonl"


def append(harness: Harness, entry: Entry) -> None:
    """One appending write, so that processes need no lock."""
    path = ledger_path(harness)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(path, "a+b", 0, opener=private) as file:
        size = file.seek(0, os.SEEK_END)
        # A line that a crash cut short must not take this one with it.
        torn = size > 0 and os.pread(file.fileno(), 1, size - 1) != b"\n"
        file.write(b"\n" * torn + to_json(entry).encode() + b"\n")
