"""What a sandbox learns from other plugins, and what they learn from it."""

from typing import Literal

from .values import Value


class Withheld(Value, frozen=True):
    """What a confined command is not to have. Paths are absolute, and need not exist."""

    variables: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()
    """Files and folders that it can neither read nor change."""
    stand_ins: dict[str, bytes] = {}
    """Files that it cannot change, each with what it reads in place of the real content."""
    read_only: tuple[str, ...] = ()
    suspect_names: tuple[str, ...] = ()
    """Regular expressions for whole names, in lower case, that `stand_in_for` is asked about."""


class Change(Value, frozen=True):
    """One thing that a confined command does to a file, a link or a folder."""

    kind: Literal["create", "write", "remove", "move"]
    """A "write" changes the content or the mode of what exists, in place."""
    path: str
    """Absolute, with no link above its last part."""
    to: str | None = None
    """Where a "move" puts it, with all that it holds. Whatever is there is replaced."""
