"""A check, and what came of running it."""

from harmless_hookspecs import Record, Value


class Check(Value, frozen=True):
    name: str
    """One of "pytest", "npm", "cargo", "go" and "make", or a configured command itself."""
    command: str
    """A shell line, to run at the root of the workspace."""
    source: str = "settings"
    """Or the file that it was discovered by."""
    runner: str = ""
    """The start of a discovered command, to which the names of tests can be added."""


class CheckResult(Value, frozen=True):
    check: Check
    passed: bool
    exit_code: int | None
    """None if it did not run to an end."""
    output: str
    """The end of what it printed, or why it did not run."""
    summary: str
    """One line, such as "pytest failed with exit code 1: 1 failed, 2 passed in 0.1s"."""
    refused: bool = False
    """It did not start, since a guard or the user said no, or there is no shell."""
    unapproved: bool = False
    """It was refused because nobody was there to approve it."""
    timed_out: bool = False


class Hunk(Record, frozen=True):
    """One of the `hunks` that `apply_patch` takes."""

    path: str
    old_string: str
    new_string: str
