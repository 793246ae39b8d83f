"""The `[checks]` table, and a session's state. A child's part is kept with its root."""

from typing import Annotated, Literal

from msgspec import Meta

from harmless_hookspecs import Record, StateKey

MOST_ROUNDS = 50
USED = StateKey[bool]("checks.used", bool, bool, "session")
"""Whether checks have been run at the user's wish."""
WRITTEN = StateKey[dict[str, int]]("checks.written", object, dict, "process")
"""Each path that a call declared it would write, and in which turn it last did."""
TO_FOLLOW = StateKey[bool]("checks.to_follow", bool, bool, "process")
"""Whether a command runs the checks when this turn ends."""
CONFIRMED = StateKey[object]("checks.confirmed", object, lambda: None, "process")
"""The arguments of the patch that the user has just agreed to."""


class ChecksSettings(Record, frozen=True):
    commands: tuple[Annotated[str, Meta(pattern=r"\S")], ...] = ()
    timeout: Annotated[float, Meta(gt=0, le=86_400)] = 900
    fix_rounds: Annotated[int, Meta(ge=1, le=MOST_ROUNDS)] = 5
    remind: Literal["used", "always", "never"] = "used"
