from datetime import datetime
from typing import Any

from harmless_hookspecs import Session, hookspec


@hookspec
def pull_request_attempted(
    session: Session, title: str, url: str | None, created: bool, readiness: dict[str, Any]
) -> str | None:
    """`/ship pr` ran gh, or printed its command. Return a line to show the user.

    `readiness` is what `shipcheck --json` prints.
    """


@hookspec
def work_branched(session: Session, base: str, since: datetime) -> None:
    """`/ship` has left the default branch `base` for a new one, with the work done since then."""
