"""The primary calendar."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import Annotated, Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec
from msgspec import Meta

from harmless_hookspecs import Act, Effect, Session, ToolError, Value, printable, tool

from .api import INVITE, Google, connected
from .reading import OTHERS_WROTE
from .writing import addresses

_DAY = timedelta(days=1)
_MOST_PAGES = 20
_READ_CALENDAR = Act("read your calendar", "network", read_only=True, private=True)
_ADD_EVENT = Act("add an event to your calendar", "network")
_Time = Annotated[str, "2031-04-05 or 2031-04-05T14:30, in the calendar's time zone."]
_End = Annotated[str, "Like `start`. A date alone includes that whole day."]


class _When(Value, frozen=True, rename="camel", omit_defaults=True):
    day: date | None = msgspec.field(name="date", default=None)
    date_time: datetime | None = None


class _Guest(Value, frozen=True, rename="camel", omit_defaults=True):
    email: str = ""
    response_status: str = ""


class _Event(Value, frozen=True):
    start: _When
    end: _When
    summary: str = "(no title)"
    location: str = ""
    description: str = ""
    attendees: tuple[_Guest, ...] = ()


class _Page(Value, frozen=True, rename="camel"):
    time_zone: str = "UTC"
    items: tuple[_Event, ...] = ()
    next_page_token: str = ""


async def listing(google: Google, start: str, end: str, query: str, limit: int) -> str:
    given = _parse(start) if start else None, _parse(end) if end else None
    zone = await _zone(google)
    first = _moment(given[0] or datetime.now(zone).replace(microsecond=0), zone)
    last = _moment(given[1], zone, is_end=True) if given[1] else first + 7 * _DAY
    _require_order(first, last)
    span = {"timeMin": first.isoformat(), "timeMax": last.isoformat()}
    fields = span | {"q": query, "singleEvents": "true", "orderBy": "startTime"}
    events, token = list[_Event](), ""
    # Google may send a short page, or an empty one, though more follows.
    for _ in range(_MOST_PAGES):
        wanted = limit - len(events)
        page = await google.get(google.events, _Page, **fields, maxResults=wanted, pageToken=token)
        events += page.items
        if not (token := page.next_page_token) or len(events) >= limit:
            break
    heading = f"From {_shown(first, zone)} to {_shown(last, zone)}, in {zone}"
    more = ["There may be more. Ask again from the last of these."] if token else []
    if not events:
        return " ".join([f"{heading}: no events.", *more])
    return "\n\n".join([f"{heading}. {OTHERS_WROTE}", *(_entry(e, zone) for e in events), *more])


async def plan(
    google: Google,
    title: str,
    start: str,
    end: str,
    location: str,
    description: str,
    guests: Sequence[str],
) -> tuple[dict[str, Any], str]:
    """An event as Google takes it, and as a person reads it."""
    first, last = _parse(start), _parse(end)
    if isinstance(first, datetime) != isinstance(last, datetime):
        raise ToolError("give both `start` and `end` a time, or for whole days neither.")
    if not title.strip():
        raise ToolError("the title is blank.")
    invited, zone = addresses(guests), await _zone(google)
    moments = _moment(first, zone), _moment(last, zone, is_end=True)
    _require_order(*moments)
    timed = isinstance(first, datetime)
    begins, ends = (_When(date_time=one) if timed else _When(one.date()) for one in moments)
    title, location, description = map(printable, (title, location, description))
    event = _Event(begins, ends, title, location, description, tuple(map(_Guest, invited)))
    return msgspec.to_builtins(event), f"{_entry(event, zone, whole=True)}\nTime zone: {zone}"


async def _zone(google: Google) -> ZoneInfo:
    """The calendar's own, since a server's clock says nothing of where the user is."""
    name = (await google.get(google.events, _Page, maxResults=1, fields="timeZone")).time_zone
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError):
        raise ToolError(f"this machine lacks the time zone {name!r}. Install tzdata.") from None


def _parse(text: str) -> date:
    for kind in (date, datetime):
        with suppress(ValueError):
            if 1900 < (parsed := kind.fromisoformat(text.strip().upper())).year < 3000:
                return parsed
    raise ToolError(f"{text!r:.60} is not a time. Write 2031-04-05, or 2031-04-05T14:30.")


def _moment(when: date, zone: ZoneInfo, *, is_end: bool = False) -> datetime:
    if isinstance(when, datetime):
        return when if when.tzinfo else when.replace(tzinfo=zone)
    return datetime.combine(when + _DAY if is_end else when, time(), zone)


def _require_order(first: datetime, last: datetime) -> None:
    if last <= first:
        raise ToolError("`end` must be after `start`.")


def _shown(moment: datetime, zone: ZoneInfo) -> str:
    return f"{moment.astimezone(zone):%a %Y-%m-%d %H:%M}"


def _entry(event: _Event, zone: ZoneInfo, *, whole: bool = False) -> str:
    start, end = event.start, event.end
    if start.day and end.day:
        days = dict.fromkeys(f"{day:%a %Y-%m-%d}" for day in (start.day, end.day - _DAY))
        when = f"{' to '.join(days)}, all day"
    else:
        when = " to ".join(_shown(one.date_time, zone) for one in (start, end) if one.date_time)
    notes = event.description
    fields = {
        when: event.summary,
        "Where": event.location,
        "Guests": ", ".join(
            one.email + (f" ({one.response_status})" if one.response_status else "")
            for one in event.attendees
        ),
        "Notes": notes if whole or len(notes) <= 500 else f"{notes[:500]} [cut]",
    }
    return "\n".join(f"{name}: {' '.join(text.split())}" for name, text in fields.items() if text)


@tool(effects=[_READ_CALENDAR])
async def calendar_list(
    session: Session,
    start: _Time = "",
    end: _End = "",
    query: Annotated[str, "Words to look for."] = "",
    limit: Annotated[int, Meta(ge=1, le=250)] = 50,
) -> str:
    """List the events in the user's Google Calendar, by default for the next seven days."""
    async with connected(session.harness) as google:
        return await listing(google, start, end, query, limit)


async def _show_event(
    session: Session,
    title: str,
    start: str,
    end: str,
    location: str = "",
    description: str = "",
    guests: tuple[str, ...] = (),
) -> str:
    async with connected(session.harness) as google:
        return (await plan(google, title, start, end, location, description, guests))[1]


def _event_effects(guests: tuple[str, ...] = ()) -> list[Effect]:
    return [_ADD_EVENT, INVITE] if guests else [_ADD_EVENT]


@tool(effects=_event_effects, preview=_show_event)
async def calendar_add(
    session: Session,
    title: str,
    start: _Time,
    end: _End,
    location: str = "",
    description: str = "",
    guests: Annotated[tuple[str, ...], "Addresses, to which Google mails an invitation."] = (),
) -> str:
    """Add an event to the user's Google Calendar. Dates without times make it all-day."""
    async with connected(session.harness) as google:
        event, shown = await plan(google, title, start, end, location, description, guests)
        updates = "all" if event.get("attendees") else "none"
        await google.post(google.events, _Event, event, sendUpdates=updates)
        return f"Added:\n{shown}"
