"""Moments, as they are stored and as people read them."""

from datetime import UTC, datetime

_UNITS = (("y", 365 * 86_400), ("d", 86_400), ("h", 3600), ("m", 60))


def timestamp(moment: datetime | None = None) -> str:
    """Now or another moment, such as "2026-01-31T09:30:00Z"."""
    return f"{(moment or datetime.now(UTC)).astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def seconds_since(stamp: str) -> float | None:
    """None if it is no ISO 8601 time."""
    try:
        return (datetime.now(UTC) - datetime.fromisoformat(stamp).astimezone()).total_seconds()
    except ValueError:
        return None


def age_text(seconds: float, suffix: str = " ago") -> str:
    """Such as "3h ago", or "now"."""
    ages = (f"{seconds // size:.0f}{unit}{suffix}" for unit, size in _UNITS if seconds >= size)
    return next(ages, "now")
