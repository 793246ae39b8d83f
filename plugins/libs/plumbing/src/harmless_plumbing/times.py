"""Moments, as they are stored and as people read them."""

from datetime import UTC, datetime

_UNITS = (("d", 86_400), ("h", 3600), ("m", 60))


def timestamp(moment: datetime | None = None) -> str:
    """Now or another moment, such as "2026-01-31T09:30:00Z"."""
    return f"{(moment or datetime.now(UTC)).astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
