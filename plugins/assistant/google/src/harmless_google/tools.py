"""The tools. What they need is imported at their first call."""

from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import Act, Effect, Session, Tool, tool

from .api import connected
from .events import add, listing, plan
from .reading import read, search
from .settings import CALENDAR_READ, CALENDAR_WRITE, INVITE, MAIL_READ, MAIL_WRITE, SEND
from .writing import compose, draft, send

_READ_MAIL = Act("read your mail", "network", read_only=True, private=True)
_READ_CALENDAR = Act("read your calendar", "network", read_only=True, private=True)
_ADD_EVENT = Act("add an event to your calendar", "network")

_Addresses = Annotated[tuple[str, ...], "One address in each item."]
_ReplyTo = Annotated[str, "The id of the message that this answers. Its subject is then used."]
_Time = Annotated[str, "2031-04-05 or 2031-04-05T14:30, in the calendar's time zone."]
_End = Annotated[str, "Like `start`. A date alone includes that whole day."]


@tool(effects=[_READ_MAIL])
async def mail_search(
    session: Session,
    query: Annotated[str, "As in Gmail's search box: from:x is:unread newer_than:2d"] = "in:inbox",
    limit: Annotated[int, Meta(ge=1, le=50)] = 10,
    page: Annotated[str, "From the previous result, to go on."] = "",
) -> str:
    """Search the user's Gmail, newest first. Gives each message's id, headers and first words."""
    async with connected(session.harness) as google:
        return await search(google, query, limit, page)


@tool(effects=[_READ_MAIL])
async def mail_read(
    session: Session, id: str, thread: Annotated[bool, "Read its whole conversation."] = False
) -> str:
    """Read a Gmail message. It stays unread, and attachments are only named."""
    async with connected(session.harness) as google:
        return await read(google, id, thread=thread)


async def _show_mail(
    session: Session,
    to: _Addresses,
    body: str,
    subject: str = "",
    cc: _Addresses = (),
    bcc: _Addresses = (),
    reply_to: str = "",
) -> str:
    async with connected(session.harness) as google:
        mail = await compose(google, to, cc, bcc, subject, body, reply_to)
        return f"From: {google.account.require().account}\n{mail}"


@tool(effects=[Act("save a draft in your mailbox", "network")], preview=_show_mail)
async def mail_draft(
    session: Session,
    to: _Addresses,
    body: str,
    subject: str = "",
    cc: _Addresses = (),
    bcc: _Addresses = (),
    reply_to: _ReplyTo = "",
) -> str:
    """Save a plain-text draft in Gmail, for the user to send. Nothing is sent."""
    async with connected(session.harness) as google:
        return await draft(google, await compose(google, to, cc, bcc, subject, body, reply_to))


@tool(effects=[SEND], preview=_show_mail)
async def mail_send(
    session: Session,
    to: _Addresses,
    body: str,
    subject: str = "",
    cc: _Addresses = (),
    bcc: _Addresses = (),
    reply_to: _ReplyTo = "",
) -> str:
    """Send plain-text mail from the user's Gmail. They must approve it; unattended, draft it."""
    async with connected(session.harness) as google:
        return await send(google, await compose(google, to, cc, bcc, subject, body, reply_to))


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
    guests: _Addresses = (),
) -> str:
    async with connected(session.harness) as google:
        return (await plan(google, title, start, end, location, description, guests))[1]


def _event_effects(guests: _Addresses = ()) -> list[Effect]:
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
        await add(google, event)
        return f"Added:\n{shown}"


def tools_for(scope: str) -> list[Tool]:
    """Google's consent page lets the user grant only some of what was asked."""
    by_scope = {
        MAIL_READ: (mail_search, mail_read),
        MAIL_WRITE: (mail_draft, mail_send),
        CALENDAR_READ: (calendar_list,),
        CALENDAR_WRITE: (calendar_list, calendar_add),
    }
    granted = (one for name in by_scope if name in scope.split() for one in by_scope[name])
    return list({one.name: one for one in granted}.values())
