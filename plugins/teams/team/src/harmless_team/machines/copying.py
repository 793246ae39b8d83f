"""Copying one file from a machine to another."""

import os
from pathlib import Path

from harmless_core import write_private
from harmless_hookspecs import is_inside

from ..files import locked
from ..names import TeamError
from .registry import Machine

MOST_BYTES = 100_000_000


def copy_file(source: Machine, target: Machine, path: str) -> Path:
    """Copy it whole or not at all, to the same place, and return the new file."""
    old, new = _within(source, path), _within(target, path)
    if not old.is_file():
        what = "is not a regular file" if old.exists() else "does not exist"
        raise TeamError(f"{path} {what} on {source.name}. Name one file.")
    if old.stat().st_size > MOST_BYTES:
        raise TeamError(f"{path} is over the limit of {MOST_BYTES:,} bytes. Copy it another way.")
    _require_vacant(target, new)
    data = old.read_bytes()
    # This is the lock that the team's verbs take, so a rig that they create meanwhile is safe.
    with locked(new):
        _require_vacant(target, new)
        write_private(new, data)
    return new


def _within(machine: Machine, path: str) -> Path:
    root = machine.root()
    if not path or path.startswith(("/", "~")) or ".." in Path(path).parts or "\0" in path:
        raise TeamError(
            f"{path!r:.200} is not a path inside a machine. "
            "Write it from the data folder, as in teams/starter.json."
        )
    if not is_inside(os.path.realpath(root / path), [root]):
        raise TeamError(f"{path} leaves {machine.name} through a link. Name a file inside it.")
    return root / path


def _require_vacant(machine: Machine, path: Path) -> None:
    if os.path.lexists(path):
        raise TeamError(f"{machine.name} already has {path}. To replace it, move it away first.")
