"""Where checkouts are kept, and who is using one. A lock ends when its process dies."""

from pathlib import Path

from harmless_hookspecs import HarmlessError, Harness, Value, is_inside
from harmless_plumbing import Lock, is_locked, real_path

BRANCH_PREFIX = "harmless/"
_LONGEST_WAIT = 600


class Checkout(Value, frozen=True):
    path: Path
    """Its top folder, `worktrees/REPOSITORY/NAME`. It need not exist."""

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def branch(self) -> str:
        return BRANCH_PREFIX + self.name


def store_of(harness: Harness) -> Path:
    return real_path(harness.data_dir / "worktrees")


def checkout_at(harness: Harness, folder: Path) -> Checkout | None:
    store = store_of(harness)
    if is_inside(folder, [store]) and len(parts := folder.relative_to(store).parts) >= 2:
        return Checkout(store.joinpath(*parts[:2]))
    return None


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
