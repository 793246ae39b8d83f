"""`harmless team`, with all its verbs."""

from .commands import rigs, rows, seats, sending, watchdogs  # noqa: F401
from .commands.shared import team

__all__ = ["team"]
