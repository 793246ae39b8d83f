"""The `[google]` table, the scopes, and the effects that a person must always approve."""

from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import Act, Record
from harmless_plumbing import EncryptedOrLocalUrl

MAIL_READ, MAIL_WRITE, CALENDAR_READ, CALENDAR_WRITE = (
    f"https://www.googleapis.com/auth/{name}"
    for name in ("gmail.readonly", "gmail.compose", "calendar.events.readonly", "calendar.events")
)

SEND = Act("send mail", "network")
INVITE = Act("send invitations by mail", "network")


class GoogleSettings(Record, frozen=True):
    client_id: str = ""
    client_secret: str = ""
    timeout: Annotated[float, Meta(gt=0, le=3600)] = 60
    authorize_url: EncryptedOrLocalUrl = "https://accounts.google.com/o/oauth2/v2/auth"
    token_url: EncryptedOrLocalUrl = "https://oauth2.googleapis.com/token"
    gmail_url: EncryptedOrLocalUrl = "https://gmail.googleapis.com/gmail/v1"
    calendar_url: EncryptedOrLocalUrl = "https://www.googleapis.com/calendar/v3"
