"""The `hunks` form of a call."""

from harmless_hookspecs import Record


class Hunk(Record, frozen=True):
    path: str
    old_string: str
    new_string: str
