"""How near each Harmless seat is to its context wall, and the notices of deliberate compacts."""

import asyncio
from collections.abc import Iterable, Mapping
from contextlib import suppress

from harmless_hookspecs import HarmlessError, Harness, Value, replace
from harmless_plumbing import timestamp

from .names import TeamError, check_text, next_id
from .records import Compact, Rig, Seat
from .rooms import say_in_room
from .seats import occupied_seat

WALL_PERCENT = 80


class ContextUse(Value, frozen=True):
    seat: str
    session: str
    used: int
    """The tokens of the session's last prompt."""
    window: int
    percent: int
    """Rounded down."""


def check_percent(percent: int) -> int:
    if not 1 <= percent <= 100:
        raise TeamError(f"{percent} is no percent of a window. Give a whole number from 1 to 100.")
    return percent


async def measure_context(
    harness: Harness, seats: Iterable[Seat], *, models: Harness | None = None
) -> dict[str, ContextUse]:
    """By address, each Harmless seat that has made a request to a model with a known window.

    The windows come from the connections of `models`, if that is not the sessions' harness.
    """
    windows: dict[str, int | None] = {}
    uses = {}
    for seat in seats:
        if not seat.session or seat.runtime not in ("harmless", ""):
            continue
        with suppress(HarmlessError, OSError):
            stored = await asyncio.to_thread(harness.read_session, seat.session)
            if last := next((s for s in reversed(stored.spending) if s.role is None), None):
                if last.model not in windows:
                    windows[last.model] = None  # A server that fails is asked only once.
                    model = await (models or harness).find_model(last.model)
                    windows[last.model] = model.info.context_window
                if window := windows[last.model]:
                    used = last.usage.input
                    uses[seat.address] = ContextUse(
                        seat.address, seat.session, used, window, used * 100 // window
                    )
    return uses


def at_the_wall(uses: Mapping[str, ContextUse], percent: int) -> list[ContextUse]:
    check_percent(percent)
    return [use for use in uses.values() if use.percent >= percent]


def record_compact(
    rig: Rig, reference: str, why: str, uses: Mapping[str, ContextUse], percent: int = WALL_PERCENT
) -> Rig:
    """Record why a seat at its wall is compacted, and tell the room."""
    seat = occupied_seat(rig, reference)
    check_text(why, "reason")
    use = uses.get(seat.address)
    if use is None or use.session != seat.session:
        raise TeamError(
            f"The context of {seat.address} cannot be measured. That takes a Harmless session "
            "that has had a reply from a model whose context_window is known."
        )
    if use.percent < check_percent(percent):
        raise TeamError(
            f"{seat.address} is at {use.percent}% of its window, short of the wall at {percent}%. "
            "Wait, or give a lower --percent."
        )
    notice = Compact(
        next_id(rig.compacts),
        seat.address,
        seat.session,
        why,
        timestamp(),
        use.used,
        use.window,
        percent,
    )
    rig = replace(rig, compacts=(*rig.compacts, notice))
    return say_in_room(rig, "compact", seat.address, why)
