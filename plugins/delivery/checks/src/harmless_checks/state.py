"""What is remembered of a session. A child's part is kept with its root."""

from harmless_hookspecs import StateKey

USED = StateKey[bool]("checks.used", bool, bool, "session")
"""Whether checks have been run at the user's wish."""
WRITTEN = StateKey[dict[str, int]]("checks.written", object, dict, "process")
"""Each path that a call declared it would write, and in which turn it last did."""
FIXING = StateKey[bool]("checks.fixing", bool, bool, "process")
CONFIRMED = StateKey[object]("checks.confirmed", object, lambda: None, "process")
"""The arguments of the patch that the user has just agreed to."""
