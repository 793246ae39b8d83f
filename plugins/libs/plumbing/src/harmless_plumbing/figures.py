"""Counts and dollars as short text, and how full the window is."""

from collections.abc import Iterable

from harmless_hookspecs import Reply, Session, Spend, StateKey

COMPACTED = StateKey[tuple[int, int]]("usage.compacted", tuple[int, int], lambda: (0, 0))
"""The transcript's length at the latest compaction, and the estimated tokens that it left."""


def short_count(count: int) -> str:
    """950, 2.1k, 48k, 1.2M."""
    if count < 1000:
        return str(count)
    scaled, unit = (count / 1000, "k") if count < 999_500 else (count / 1_000_000, "M")
    return f"{scaled:.{int(scaled < 10)}f}".removesuffix(".0") + unit


def cost_text(spending: Iterable[Spend]) -> str:
    """Such as "$0.013". With an unknown price, a lower bound ("≥$0.09") or "cost unknown"."""
    costs = [spend.usage.cost for spend in spending]
    known = sum(cost or 0 for cost in costs)
    if None not in costs:
        return _dollars(known)
    return f"≥{_dollars(known)}" if known >= 0.0001 else "cost unknown"


async def context_used(session: Session) -> tuple[int, int | None]:
    """The tokens of the last prompt, or an estimate just after a compaction, and the window."""
    reply = last_reply(session)
    used = reply.usage.input if reply and reply.usage else session.state(COMPACTED).get()[1]
    return used, (await session.model()).info.context_window


def _dollars(amount: float) -> str:
    if 0 < amount < 0.0001:
        return "<$0.0001"
    places = 4 if amount < 0.001 else 3 if amount < 0.1 else 2
    whole, _, part = f"{amount:,.{places}f}".partition(".")
    return f"${whole}.{part.rstrip('0'):0<2}"


def last_reply(session: Session) -> Reply | None:
    """The latest since any compaction: what came before one says nothing of the prompt now."""
    transcript, (start, _) = session.transcript, session.state(COMPACTED).get()
    for index in reversed(range(start, len(transcript))):
        if isinstance(reply := transcript[index], Reply) and reply.usage:
            return reply
    return None
