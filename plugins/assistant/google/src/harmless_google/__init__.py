"""Gmail and Google Calendar for Harmless."""

from collections.abc import Sequence
from contextlib import suppress

from harmless_auth import Login
from harmless_hookspecs import (
    Act,
    Ask,
    Effect,
    HarmlessError,
    Harness,
    Session,
    Settings,
    Tool,
    hookimpl,
    when,
)

from .api import (
    CALENDAR_READ,
    CALENDAR_WRITE,
    INVITE,
    MAIL_READ,
    MAIL_WRITE,
    SEND,
    GoogleSettings,
    account_of,
    connect_command,
)
from .events import calendar_add, calendar_list
from .reading import mail_read, mail_search
from .writing import mail_draft, mail_send


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("google", GoogleSettings)]


@hookimpl
@when(setting="google")
@when(user_file="accounts")
def register_tools(session: Session) -> list[Tool]:
    try:
        if not (login := _login(session.harness)):
            return []
    except HarmlessError as error:
        session.harness.warn(str(error))
        return []
    return tools_for(login.scope)


@hookimpl
@when(effect=Act)
def check_tool_call(effects: Sequence[Effect]) -> Ask | None:
    if SEND in effects or INVITE in effects:
        return Ask("Mail cannot be taken back, so it always needs your approval.")
    return None


@hookimpl(optionalhook=True)
@when(setting="google")
@when(user_file="accounts")
def learn_secrets(harness: Harness) -> None:
    with suppress(HarmlessError):
        _login(harness)


@hookimpl(optionalhook=True)
def list_connectors(harness: Harness) -> list[dict[str, object]]:
    advice = f"Run `{connect_command(harness)}`."
    row: dict[str, object] = {"name": "google", "kind": "account"}
    try:
        login = _login(harness)
    except HarmlessError as error:
        return [row | {"status": "failed", "detail": str(error)}]
    if not login:
        return [row | {"status": "off", "detail": advice}]
    if login.refused:
        return [row | {"status": "expired", "detail": f"{login.account}. {advice}"}]
    tools = [one.name for one in tools_for(login.scope)]
    return [row | {"status": "connected", "detail": login.account, "tools": tools}]


def _login(harness: Harness) -> Login | None:
    settings = harness.settings(GoogleSettings)
    if secret := settings.client_secret.strip():
        harness.add_secret("HARMLESS_GOOGLE_CLIENT_SECRET", secret, variable=True)
    if not (harness.data_dir / "accounts").is_dir():
        return None
    return account_of(harness).read()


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
