"""What passes between a shell tool and a plugin that confines its commands."""

from pathlib import Path
from typing import Protocol

from harmless_hookspecs import Value


class Invocation(Value, frozen=True):
    """A command about to start. A wrapper changes `argv` and `environment`."""

    argv: tuple[str, ...]
    """Hand it standard input untouched: the shell reports its last directory through it."""
    environment: dict[str, str]
    command: str
    """The line that the guards judged."""
    cwd: Path
    network: bool
    """Whether the call says that it needs the network."""
    passed: tuple[str, ...] = ()
    """The variables that the user wants every command to have, secret or not."""
    confinement: str = ""
    """Set by a sandbox that will hold it: what the model can do to have it run outside."""
    has_secrets: bool = True
    """Cleared by a guard that withholds secrets from it."""


class Process(Protocol):
    """The leader of a POSIX session of its own."""

    @property
    def pid(self) -> int: ...

    async def wait(self) -> int:
        """Its exit code, or minus the signal that ended it."""

    def remarks(self, output: str, failed: bool) -> list[str]:
        """What the model should be told along with this piece of its output."""
