"""Who is using a checkout, in any process. A lock ends when its process dies."""

from pathlib import Path

from harmless_hookspecs import HarmlessError
from harmless_plumbing import Lock, is_locked

from .places import Checkout

_LONGEST_WAIT = 600


def exclusively(checkouts_dir: Path) -> Lock:
    """Held while a repository's checkouts are made, claimed, examined or removed."""
    checkouts_dir.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    busy = HarmlessError(f"Another process is busy with {checkouts_dir}. Try again later.")
    return Lock(checkouts_dir / ".lock", wait=_LONGEST_WAIT, busy=busy)


def claim(checkout: Checkout, session_id: str) -> Lock | None:
    """Mark a session as an owner, until the lock is released. None if it is one already."""
    lock = Lock(_claims(checkout) / session_id)
    return lock if lock.take() else None


def owners(checkout: Checkout) -> list[str]:
    """The ids of the live sessions that work in it."""
    live = []
    for path in sorted(_claims(checkout).glob("*")):
        if is_locked(path):
            live.append(path.name)
        else:
            path.unlink(missing_ok=True)
    return live


def _claims(checkout: Checkout) -> Path:
    return checkout.path.parent / ".owners" / checkout.name
