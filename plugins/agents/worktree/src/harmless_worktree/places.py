"""Where checkouts are kept, and which one a folder lies in."""

from pathlib import Path

from harmless_hookspecs import Harness, Value, is_inside
from harmless_plumbing import real_path

BRANCH_PREFIX = "harmless/"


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
