"""When something is due. Every moment here is in UTC."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim
from tzlocal import get_localzone_name

from harmless_hookspecs import ConfigError, Value, did_you_mean

_ADVICE = "Give one such as Europe/Paris or UTC with --timezone."


class Interval(Value, frozen=True):
    """Elapsed time, whatever the clocks do."""

    length: timedelta
    repeats: bool

    def next(self, now: datetime, zone: ZoneInfo, last: datetime | None = None) -> datetime:
        """Counted from when it was `last` due, so that late runs do not make it drift."""
        start = last or now
        return start + ((now - start) // self.length + 1) * self.length


class Calendar(Value, frozen=True):
    """Times on a zone's clock, as a cron line."""

    line: str
    repeats: bool = True
    year: int | None = None

    def next(self, now: datetime, zone: ZoneInfo, last: datetime | None = None) -> datetime | None:
        start = now
        if self.year:
            start = max(now, datetime(self.year, 1, 1, tzinfo=zone) - timedelta(seconds=1))
        for local in CronSim(self.line, start.astimezone(zone)):
            if self.year and local.year != self.year:
                break
            # In an hour that the clock repeats, the first match can lie in its first pass.
            if (moment := local.astimezone(UTC)) > now:
                return moment
        return None


Timing = Interval | Calendar


def find_zone(name: str | None) -> ZoneInfo:
    """The zone with this name, in any letter case, or with None this machine's."""
    if name is None:
        return _local_zone()
    try:
        return ZoneInfo(name)
    except (LookupError, OSError, ValueError):
        known = {zone.lower(): zone for zone in available_timezones()}
        if name.lower() in known:
            return ZoneInfo(known[name.lower()])
        nearest = did_you_mean(name, known.values())
        raise ConfigError(f"There is no time zone {name!r}.{nearest} {_ADVICE}") from None


def _local_zone() -> ZoneInfo:
    with suppress(LookupError, OSError, ValueError):
        zone, now = ZoneInfo(get_localzone_name() or "UTC"), datetime.now(UTC)
        # A TZ that spells out its rules is passed over in the search for a name.
        if now.astimezone(zone).utcoffset() == now.astimezone().utcoffset():
            return zone
    raise ConfigError(f"This machine's time zone has no name. {_ADVICE}")
