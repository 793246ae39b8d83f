from contextvars import ContextVar

from harmless_hookspecs import Record, StateKey


class ShipSettings(Record, frozen=True):
    unscanned: tuple[str, ...] = ()
    """Globs, from the repository's root, of files that may hold markers or sample keys."""
    timeout: float = 600
    """Seconds for one git or gh command, with its hooks."""


AT_WORK = StateKey[bool]("ship.at_work", bool, bool, "process")

AGREED: ContextVar[frozenset[str]] = ContextVar("ship.agreed", default=frozenset())
"""The command lines that the user of this task has said yes to in advance."""
