"""Small questions about sessions."""

from collections.abc import Iterable

from harmless_hookspecs import Session, Spend


def root_session(session: Session) -> Session:
    """The session itself, or the one that its line of parents began with."""
    return root_session(session.parent) if session.parent else session


def known_cost(spending: Iterable[Spend]) -> float:
    """In dollars, without the requests that have no price."""
    return sum(spend.usage.cost or 0 for spend in spending)
