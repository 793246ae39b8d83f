"""A run's terms and its record."""

from typing import Literal

from msgspec import Struct

from harmless_hookspecs import Usage, Value

from .grades import Finding, Grade
from .specs import Spec

Ending = Literal[
    "running",
    "met",
    "rounds",
    "budget",
    "deadline",
    "limit",
    "stalled",
    "unapproved",
    "error",
    "interrupted",
]
EXIT_CODES: dict[Ending, int] = {
    "met": 0,
    "error": 1,
    "rounds": 3,
    "budget": 3,
    "deadline": 3,
    "limit": 3,
    "stalled": 3,
    "unapproved": 4,
    "interrupted": 130,
}


class Terms(Value, frozen=True):
    spec: Spec
    threshold: float
    rounds: int
    verify: bool
    critic: str | None
    budget: float | None = None
    seconds: float | None = None
    unattended: bool = False
    """It resets a full window, stops at a stall and leaves a report."""


class Round(Value, frozen=True):
    number: int
    grade: Grade
    passed: bool
    changed: bool
    """Whether the files differ from those of the round before."""
    after_reset: bool


class Run(Struct, kw_only=True):
    version: int = 1
    ending: Ending = "running"
    message: str = "The run is still going, or its process was killed."
    goal: str
    threshold: float
    criteria: tuple[Finding, ...]
    """As they were last judged."""
    session_id: str
    started_at: str
    model: str = ""
    critic: str = ""
    rounds: list[Round] = []
    resets: int = 0
    seconds: float = 0
    usage: Usage = Usage(cost=0)
    files: list[str] = []
    notes: list[str] = []
    report: str | None = None
