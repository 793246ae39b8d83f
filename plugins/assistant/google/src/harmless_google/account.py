"""This identity's Google account."""

from harmless_auth import Account, Flow
from harmless_hookspecs import Harness

from .settings import CALENDAR_READ, CALENDAR_WRITE, MAIL_READ, MAIL_WRITE, GoogleSettings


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
