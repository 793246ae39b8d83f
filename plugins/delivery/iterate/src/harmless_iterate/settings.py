"""The `[iterate]` table, and what a session holds while a loop runs."""

from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import LimitReached, Record, Session, StateKey, Usage, Value

MOST_ROUNDS = 15
MOST_AUTO_ROUNDS = 200


class IterateSettings(Record, frozen=True):
    threshold: Annotated[float, Meta(ge=0, le=10)] = 7
    critic: str | None = None
    verify: bool = False
    critique: bool = False
    rounds: Annotated[int, Meta(ge=1, le=MOST_ROUNDS)] = 6
    auto_rounds: Annotated[int, Meta(ge=1, le=MOST_AUTO_ROUNDS)] = 12
    budget: Annotated[float, Meta(gt=0)] | None = None
    deadline: str | None = None
    reset_at: Annotated[float, Meta(gt=0, le=1)] = 0.75


class RunBudget(Value, frozen=True):
    """What a run has spent, and may."""

    session: Session
    start: int
    """How many requests the session had made before the run."""
    limit: float | None

    def usage(self) -> Usage:
        return sum((each.usage for each in self.session.spending[self.start :]), Usage(cost=0))

    def objection(self) -> str:
        if self.limit is None:
            return ""
        if (cost := self.usage().cost) is None:
            return (
                "The budget cannot be kept, because a model's price is unknown. Set input_price "
                'and output_price under [models."CONNECTION/MODEL"], or give no budget.'
            )
        return f"The budget of ${self.limit:g} is spent." if cost >= self.limit else ""

    def check(self) -> None:
        if objection := self.objection():
            raise LimitReached(objection)


RUN_BUDGET = StateKey[RunBudget | None]("iterate.purse", object, lambda: None, "process")
"""Set for as long as a loop runs in the session."""
CRITIQUED = StateKey[bool]("iterate.critiqued", object, bool, "process")
