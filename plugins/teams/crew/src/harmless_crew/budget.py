"""One budget for all the sessions that a crew has ever had."""

from contextlib import suppress

from harmless_hookspecs import HarmlessError, Harness, Session
from harmless_plumbing import known_cost

from .folder import Ledger


class Budget:
    """The sessions' logs are the truth, so a kill loses no charge. The ledger outlives them."""

    def __init__(self, harness: Harness, ledger: Ledger) -> None:
        self._ledger = ledger
        self._unpriced: str | None = None
        self._counted: dict[str, int] = {}
        for session_id in ledger.costs:
            with suppress(HarmlessError):
                ledger.costs[session_id] = known_cost(harness.read_session(session_id).spending)

    def admit(self, session: Session) -> None:
        """What a session spent before it joined is not the crew's."""
        cost = known_cost(session.spending)
        if session.id not in self._ledger.costs:
            self._ledger.excused += cost
        self._ledger.costs[session.id] = cost
        self._counted[session.id] = len(session.spending)

    def count(self, session: Session) -> None:
        for spend in session.spending[self._counted[session.id] :]:
            self._ledger.costs[session.id] += spend.usage.cost or 0
            if spend.usage.cost is None:
                self._unpriced = spend.model
        self._counted[session.id] = len(session.spending)

    def refusal(self) -> str | None:
        """Why no more may be spent, if that is so."""
        limit, spent = self._ledger.budget, self._ledger.spent
        if limit is not None and self._unpriced:
            return (
                f"The crew's budget cannot be kept, because the price of {self._unpriced} is "
                f'unknown. Set input_price and output_price under [models."{self._unpriced}"].'
            )
        if limit is not None and spent >= limit:
            return (
                f"The crew stopped at its budget of ${limit:g}, having spent ${spent:.4f}. To go "
                "on, put a higher --budget before `crew up`, or --reset-budget after it."
            )
        return None
