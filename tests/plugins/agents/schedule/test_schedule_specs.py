import random
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo, available_timezones

import pytest

from harmless_hookspecs import ConfigError
from harmless_schedule.spec import find_zone, parse_spec

NEW_YORK = ZoneInfo("America/New_York")
DAY, MINUTE = timedelta(days=1), timedelta(minutes=1)
# Changes of half an hour and of two, at midnight, for Ramadan, and at odd offsets.
ODD_ZONES = [
    "America/New_York",
    "Europe/Dublin",
    "Australia/Lord_Howe",
    "Antarctica/Troll",
    "America/Santiago",
    "America/Havana",
    "America/Nuuk",
    "Africa/Casablanca",
    "Pacific/Chatham",
]


def utc(text):
    return datetime.fromisoformat(text).astimezone(UTC)


@pytest.mark.parametrize(
    ("spec", "due"),
    [
        ("every 30m", "2027-03-13 12:30-05:00"),
        ("EVERY 1h 30 Minutes", "2027-03-13 13:30-05:00"),
        ("every 1d", "2027-03-14 13:00-04:00"),
        ("in 2h", "2027-03-13 14:00-05:00"),
        (" daily\t8:00\r\n", "2027-03-14 08:00-04:00"),
        ("daily 12:00", "2027-03-14 12:00-04:00"),
        ("daily 02:30", "2027-03-14 03:00-04:00"),
        ("weekly mon 09:00", "2027-03-15 09:00-04:00"),
        ("weekly Friday, tue 09:00", "2027-03-16 09:00-04:00"),
        ("once 13:00", "2027-03-13 13:00-05:00"),
        ("once 2028-02-29 00:00", "2028-02-29 00:00-05:00"),
        ("once 2029-01-01 00:00", "2029-01-01 00:00-05:00"),
        ("once 2027-11-07 01:30", "2027-11-07 01:30-04:00"),
        ("once 2027-03-12 09:00", None),
        ("0 9 * * mon-fri", "2027-03-15 09:00-04:00"),
        ("cron */20 * * * *", "2027-03-13 12:20-05:00"),
        ("@monthly", "2027-04-01 00:00-04:00"),
    ],
)
def test_the_first_time(spec, due):
    assert parse_spec(spec).next(utc("2027-03-13 12:00-05:00"), NEW_YORK) == (due and utc(due))


@pytest.mark.parametrize(
    ("marked", "says"),
    [
        ("^", '"daily 08:00"'),
        ("^dialy 08:00", "Did you mean 'daily'?"),
        ("^08:00", "every, daily"),
        ("daily ^25:00", '"daily 08:00"'),
        ("daily^", "00:00 to 23:59"),
        ("daily ^8:00pm", "00:00 to 23:59"),
        ("daily 8:00 ^pm", "nothing more"),
        ("every 30^", "a unit"),
        ("every 3^months", '"every 30m"'),
        ("every 1^.5h", "a unit"),
        ("every ^5s", "from 60 s"),
        ("in ^0m", '"in 2h"'),
        ("in ^99999999999999999999w", "ten years"),
        ("weekly mon,^funday 09:00", '"weekly mon 09:00"'),
        ("once ^2027-02-30 09:00", "a real date"),
        ("once ^01/02/2027 09:00", '"once 2031-04-05 09:00"'),
        ("0 ^24 * * *", "an hour"),
        ("0 9 ^32 * *", "a day of the month"),
        ("0 9 30 ^2 *", "has such a day"),
        ("0 9 * *^", '"0 9 * * mon-fri"'),
        ("0 0 9 * * ^*", "nothing more"),
    ],
)
def test_a_mistake_gets_its_position_and_an_example(marked, says):
    with pytest.raises(ConfigError) as caught:
        parse_spec(marked.replace("^", ""))
    first, _, caret, example = str(caught.value).split("\n")
    assert f"column {marked.index('^') + 1}:" in first
    assert caret == "  " + " " * marked.index("^") + "^"
    assert example.startswith('For example: "')
    assert says in first + example


def test_a_garbled_schedule_is_refused_or_is_due_in_the_future():
    rng, now, read = random.Random(8), utc("2027-03-13 12:00Z"), 0
    specs = ["every 1h30m", "weekly sun,fri 09:00", "once 2028-02-29 09:00", "*/5 1-3 L * 5#2"]
    for _ in range(3000):
        letters = list(rng.choice(specs))
        for _ in range(rng.randint(1, 3)):
            letters[rng.randrange(len(letters))] = rng.choice([*"0139*/-,:#L s\u017f\u0131²\0", ""])
        try:
            timing = parse_spec("".join(letters))
        except ConfigError:
            continue
        read += 1
        assert (timing.next(now, NEW_YORK) or now + DAY) > now
    assert read > 100


def clock_changes():
    """The day before each change of 2027, in the odd zones and a sample of all."""
    names = ODD_ZONES + random.Random(8).sample(sorted(available_timezones()), 30)
    days = [utc("2027-01-01 00:00Z") + n * DAY for n in range(365)]
    for zone in map(ZoneInfo, names):
        for one, two in pairwise(days):
            if one.astimezone(zone).utcoffset() != two.astimezone(zone).utcoffset():
                yield zone, one - DAY


def test_across_daylight_saving_it_agrees_with_watching_the_clock():
    rng, changes = random.Random(8), list(clock_changes())
    assert len(changes) >= 2 * len(ODD_ZONES)
    for zone, start in changes:
        minutes = [start + n * MINUTE for n in range(0, 3 * 1440, 15)]
        clock = {m: m.astimezone(zone).replace(tzinfo=None) for m in minutes}
        change = next(b for a, b in pairwise(minutes) if clock[b] - clock[a] != b - a)
        expected = {"*/30 * * * *": [m for m in minutes if clock[m].minute % 30 == 0]}
        for quarter in range(-9, 10):
            wall = clock[change] + 15 * quarter * MINUTE
            # Once a day, when the clock first shows that time or a later one.
            walls = [wall + n * DAY for n in (-1, 0, 1)]
            firsts = [next((m for m in minutes if clock[m] >= w), None) for w in walls]
            expected[f"daily {wall:%H:%M}"] = [m for m in firsts if m]
        for spec, times in expected.items():
            timing = parse_spec(spec)
            nearby = [change + rng.randint(-9000, 9000) * MINUTE / 60 for _ in range(8)]
            for now in [*nearby, *rng.sample(times[:-1], min(len(times) - 1, 30))]:
                if now >= times[0] and (due := next((t for t in times if t > now), None)):
                    assert timing.next(now, zone) == due, (zone, spec, now)


def test_an_interval_does_not_drift_or_catch_up():
    last = utc("2027-03-14 06:00Z")
    due = parse_spec("every 30m").next(last + 100 * MINUTE, NEW_YORK, last)
    assert due == last + 120 * MINUTE


def test_zones_by_name():
    assert find_zone("america/new_york") == NEW_YORK
    with pytest.raises(ConfigError, match="Did you mean 'Europe/Paris'"):
        find_zone("Europe/Pariss")
    for name in ("", "Europe", "../x"):
        with pytest.raises(ConfigError, match="no time zone"):
            find_zone(name)
