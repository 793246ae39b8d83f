"""Where Claude Code and Codex keep a user's set-up, and how plugins account for it."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, Literal

from harmless_hookspecs import Harness, Value, hookspec

MOVING_VARIABLES = ("CLAUDE_CONFIG_DIR", "CODEX_HOME")


def claude_home() -> Path:
    return _home("CLAUDE_CONFIG_DIR", ".claude")


def codex_home() -> Path:
    return _home("CODEX_HOME", ".codex")


def _home(variable: str, usual: str) -> Path:
    moved = os.environ.get(variable)
    return Path(moved).expanduser().absolute() if moved else _in(os.path.expanduser("~"), usual)


@cache
def _in(home: str, name: str) -> Path:
    return Path(home).resolve() / name


class Foreign(Value, frozen=True):
    """What became of a file that was written for another agent, or of one thing in it."""

    path: Path
    key: str
    """The key, field or entry. Empty for the whole file or folder."""
    used: bool
    why: str
    """What it does here, or why it does not."""


class ForeignHooks:
    @staticmethod
    @hookspec
    def list_foreign(harness: Harness) -> Iterable[Foreign] | None:
        """Account for what the plugin reads of other agents' files. Nothing may be run."""


class ForeignRule(Value, frozen=True):
    """A permission rule as Claude Code would write it, made from something else."""

    action: Literal["deny", "ask", "allow"]
    text: str
    origin: str


class OutsideBundle(Value, frozen=True):
    """A bundle that another program installed. It is read where it lies, and never written."""

    name: str
    root: Path
    guards_only: bool = False
    """Only its `PreToolUse` hooks count, and only when they object."""
    entry: dict[str, Any] = {}
    """What its marketplace says of it."""
    options: dict[str, Any] = {}
    """The user's values for its `userConfig`."""
