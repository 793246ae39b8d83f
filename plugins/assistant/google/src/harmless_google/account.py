"""This identity's Google account: its settings, its scopes and its sign-in."""

from typing import Annotated

from msgspec import Meta

from harmless_auth import Account, Flow
from harmless_hookspecs import Act, Harness, Record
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


def connect_command(harness: Harness) -> str:
    return harness.hint("harmless connect google")


def account_of(harness: Harness, *, read_only: bool = False) -> Account:
    settings = harness.settings(GoogleSettings)
    scopes = (MAIL_READ, CALENDAR_READ) if read_only else (MAIL_READ, MAIL_WRITE, CALENDAR_WRITE)
    flow = Flow(
        "google",
        "Google",
        provider="",
        api=settings.gmail_url,
        authorize_url=settings.authorize_url,
        token_url=settings.token_url,
        redirect_uri="http://127.0.0.1:0/",
        client_id=settings.client_id.strip(),
        scope=" ".join(("openid", "email", *scopes)),
        # Without these two, Google gives no refresh token.
        authorize_parameters={"access_type": "offline", "prompt": "consent"},
        token_parameters={"client_secret": settings.client_secret.strip()},
    )
    return Account(harness, flow, connect_command(harness), other_apis=[settings.calendar_url])
