"""Reading a schedule such as `daily 08:00`, and when it is due. Every moment here is in UTC."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from tzlocal import get_localzone_name

from harmless_hookspecs import ConfigError, Value, did_you_mean, printable

_ADVICE = "Give one such as Europe/Paris or UTC with --timezone."
_LONGEST_SPEC = 200
_LONGEST_INTERVAL = timedelta(days=3660)
_EXAMPLES = {
    "every": "every 30m",
    "daily": "daily 08:00",
    "weekly": "weekly mon 09:00",
    "once": "once 09:00",
    "in": "in 2h",
    "cron": "0 9 * * mon-fri",
}
_SECONDS = {
    name: seconds
    for names, seconds in {
        "s sec secs second seconds": 1,
        "m min mins minute minutes": 60,
        "h hr hrs hour hours": 3600,
        "d day days": 86_400,
        "w week weeks": 604_800,
    }.items()
    for name in names.split()
}
_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_CRON_FIELDS = (
    "a minute from 0 to 59",
    "an hour from 0 to 23",
    "a day of the month from 1 to 31",
    "a month from 1 to 12",
    "a day of the week from 0 to 7, or sun to sat",
)
_CRON_NAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
_WORD_END = r"(?!\S)"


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


def parse_spec(spec: str) -> Timing:
    """Raises `ConfigError` with the place of the mistake and an example."""
    if len(spec) > _LONGEST_SPEC:
        raise ConfigError(
            f"A schedule has at most {_LONGEST_SPEC} characters. It comes before the prompt, "
            "as in: daily 08:00"
        )
    return _Reader(spec).read()


class _Reader:
    def __init__(self, spec: str) -> None:
        self._text = re.sub(r"\s", " ", spec)
        self._at = 0
        self._example = ", ".join(f'"{example}"' for example in _EXAMPLES.values())

    def read(self) -> Timing:
        forms: dict[str, Callable[[], Timing]] = {
            "every": lambda: Interval(self._duration(timedelta(minutes=1)), repeats=True),
            "in": lambda: Interval(self._duration(timedelta(seconds=1)), repeats=False),
            "daily": lambda: Calendar(f"{self._time()} * * *"),
            "weekly": self._weekly,
            "once": self._once,
            "cron": self._cron,
        }
        if re.match(r" *[0-9*]\S* +[0-9*]", self._text):
            word = "cron"
        else:
            found = self._take(r"\S*", "a schedule")
            word = found[0].lower()
            if word not in forms and word not in _CRON_NAMES:
                nearest = did_you_mean(word, [*forms, *_CRON_NAMES])
                expected = "every, daily, weekly, once, in or a cron line"
                raise self._mistake(found.start(), expected, nearest)
        self._example = f'"{_EXAMPLES.get(word, word)}"'
        timing = forms[word]() if word in forms else Calendar(_CRON_NAMES[word])
        self._take("$", "nothing more")
        return timing

    def _duration(self, shortest: timedelta) -> timedelta:
        start, seconds = self._skip_blanks(), 0
        while True:
            count = int(self._take(r"[0-9]+", "a whole number and a unit")[0])
            units = "|".join(_SECONDS)
            unit = self._take(f"(?a:{units})(?![a-z])", "a unit: s, m, h, d or w")[0]
            seconds += count * _SECONDS[unit.lower()]
            if not self._sees("[0-9]"):
                break
        if not shortest.total_seconds() <= seconds <= _LONGEST_INTERVAL.total_seconds():
            raise self._mistake(start, f"a time from {shortest.seconds} s to ten years")
        return timedelta(seconds=seconds)

    def _time(self) -> str:
        """The first two fields of a cron line."""
        found = self._take(
            f"([01]?[0-9]|2[0-3]):([0-5][0-9]){_WORD_END}", "a time from 00:00 to 23:59"
        )
        return f"{found[2]} {found[1]}"

    def _weekly(self) -> Calendar:
        names = "|".join(f"{day[:3]}(?:{day[3:]})?" for day in _DAYS)
        days: list[str] = []
        while not days or (self._sees(",") and self._take(",", "a comma")):
            days.append(self._take(rf"(?a:{names})\b", "a day from mon to sun")[0][:3])
        return Calendar(f"{self._time()} * * {','.join(days)}")

    def _once(self) -> Calendar:
        if not self._sees(r"[0-9]+[-/.][0-9]+[-/.]"):
            return Calendar(f"{self._time()} * * *", repeats=False)
        self._example = '"once 2031-04-05 09:00"'
        expected = "a real date as YEAR-MONTH-DAY"
        found = self._take(r"2[0-9]{3}-[0-9]{2}-[0-9]{2}", expected)
        try:
            day = date.fromisoformat(found[0])
        except ValueError:
            raise self._mistake(found.start(), expected) from None
        return Calendar(f"{self._time()} {day.day} {day.month} *", repeats=False, year=day.year)

    def _cron(self) -> Calendar:
        fields: list[str] = []
        for expected in _CRON_FIELDS:
            found = self._take(r"\S+", expected)
            fields.append(found[0])
            try:
                CronSim(" ".join([*fields, *"*****"][:5]), datetime.min)
            except CronSimError as error:
                if "day-of-month" not in str(error) or len(fields) == 3:
                    raise self._mistake(found.start(), expected) from None
                if len(fields) == 4:
                    raise self._mistake(found.start(), "a month that has such a day") from None
        return Calendar(" ".join(fields))

    def _skip_blanks(self) -> int:
        self._at = len(self._text) - len(self._text[self._at :].lstrip())
        return self._at

    def _sees(self, pattern: str) -> re.Match[str] | None:
        return re.compile(pattern, re.IGNORECASE).match(self._text, self._skip_blanks())

    def _take(self, pattern: str, expected: str) -> re.Match[str]:
        if not (found := self._sees(pattern)):
            raise self._mistake(self._at, expected)
        self._at = found.end()
        return found

    def _mistake(self, at: int, expected: str, hint: str = "") -> ConfigError:
        return ConfigError(
            f"The schedule cannot be read at column {at + 1}: expected {expected}.{hint}\n"
            f"  {printable(self._text)}\n"
            f"  {' ' * len(printable(self._text[:at]))}^\n"
            f"For example: {self._example}"
        )
