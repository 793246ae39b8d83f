"""How the hooks know a session that a crew is running."""

from typing import TYPE_CHECKING

from harmless_hookspecs import StateKey

if TYPE_CHECKING:
    from .agent import AgentSeat

SEAT: "StateKey[AgentSeat | None]" = StateKey("crew.seat", object, lambda: None, "process", True)
