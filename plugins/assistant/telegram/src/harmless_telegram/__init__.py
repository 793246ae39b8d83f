"""Harmless on your phone, as a Telegram bot."""

from harmless_hookspecs import Harness, Place, Section, Session, Settings, hookimpl, when
from harmless_plumbing import secret_variable

from .bot import run_bot
from .channel import TelegramChannel
from .settings import CHAT, VARIABLE, TelegramSettings

__all__ = ["run_bot"]

_MANNER = (
    "The user is writing from Telegram, probably on a phone. They see only the last message of "
    "each turn, as plain text. Keep it short, and use no Markdown."
)


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("telegram", TelegramSettings)]


@hookimpl
@when(state=CHAT)
def register_context(session: Session) -> list[Section]:
    return [Section("telegram", _MANNER, Place.STYLE + 10)] if session.state(CHAT).get() else []


@hookimpl(optionalhook=True)
@when(variable=VARIABLE)
def learn_secrets(harness: Harness) -> None:
    secret_variable(harness, VARIABLE)


@hookimpl(optionalhook=True)
def register_channels(harness: Harness) -> list[object]:
    return [TelegramChannel(harness)]


@hookimpl(optionalhook=True)
@when(state=CHAT)
def find_reply_target(session: Session) -> str | None:
    return f"telegram:{chat}" if (chat := session.state(CHAT).get()) else None


@hookimpl(optionalhook=True)
def register_services(harness: Harness) -> dict[str, object]:
    # A token alone may be there only for delivery.
    if not harness.settings(TelegramSettings).allow:
        return {}
    return {"telegram": run_bot}


@hookimpl(optionalhook=True)
def list_connectors(harness: Harness) -> list[dict[str, object]]:
    row: dict[str, object] = {"name": "telegram", "kind": "channel"}
    if not secret_variable(harness, VARIABLE):
        return [row | {"status": "off", "detail": f"Set {VARIABLE}."}]
    senders = ", ".join(map(str, harness.settings(TelegramSettings).allow))
    talk = f"Answers {senders}." if senders else "To talk to it, set telegram.allow."
    return [row | {"status": "configured", "detail": f"Delivers to telegram:CHAT. {talk}"}]
