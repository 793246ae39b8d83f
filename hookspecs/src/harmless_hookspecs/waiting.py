"""Work that goes on after the model has stopped, in a run that nobody will prompt again."""

from typing import Literal

from .session import Session
from .state import StateKey
from .values import Value

ONE_SHOT = StateKey[bool]("core.one_shot", bool, bool, "process")
"""Set by whoever closes the session once it has a result. Its turns wait for `PendingWork`."""


class PendingWork(Value, frozen=True):
    """Something under way, whose plugin will `post` with `wake` when there is news."""

    name: str
    """For the model and the user, such as "job1 (make)"."""
    stop: str
    """The call with which the model ends it."""
    expected: Literal["ends", "unknown", "stays"] = "unknown"
    """What `ends` fails the run if it is left. What `stays`, such as a server, holds no run."""


def is_one_shot(session: Session) -> bool:
    """Whether the end of a turn is the end of the session, as it is for every child."""
    return session.parent is not None or session.state(ONE_SHOT).get()
