"""Gmail and Google Calendar for Harmless."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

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

from .account import account_of, connect_command
from .settings import INVITE, SEND, GoogleSettings
from .tools import tools_for

if TYPE_CHECKING:
    from harmless_auth import Login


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


def _login(harness: Harness) -> "Login | None":
    settings = harness.settings(GoogleSettings)
    if secret := settings.client_secret.strip():
        harness.add_secret("HARMLESS_GOOGLE_CLIENT_SECRET", secret, variable=True)
    if not (harness.data_dir / "accounts").is_dir():
        return None
    return account_of(harness).read()
