"""`harmless team`, with all its verbs."""

from .commands import boards, handovers, health, rigs, rows, seats, sending, watchdogs  # noqa: F401
from .commands.group import team

__all__ = ["team"]
