"""Harmless on your phone, as a Telegram bot."""

import re
from contextlib import aclosing, suppress

from harmless_hookspecs import (
    ConfigError,
    HarmlessError,
    Harness,
    Place,
    Section,
    Session,
    Settings,
    UserMessage,
    hookimpl,
    when,
)
from harmless_plumbing import secret_variable

from .api import CHAT, VARIABLE, Api, TelegramSettings, messages_of, require_token
from .bot import run_bot
from .ledger import Ledger

__all__ = ["run_bot"]

_MANNER = (
    "The user is writing from Telegram, probably on a phone. They see only the last message of "
    "each turn, as plain text. Keep it short, and use no Markdown."
)


class TelegramChannel:
    name = "telegram"

    def __init__(self, harness: Harness) -> None:
        self._harness = harness

    async def check(self, destination: str) -> str:
        # The destination is not repeated, since it may be a token given by mistake.
        if not re.fullmatch(r"-?[1-9][0-9]{0,17}", destination):
            raise ConfigError(
                "A Telegram chat is a number, as in telegram:123456789. To learn yours, write to "
                "the bot and run `harmless channel telegram --senders`."
            )
        require_token(self._harness)
        return destination

    async def send(self, destination: str, text: str) -> None:
        chat, text = int(await self.check(destination)), self._harness.scrub(text)
        messages = messages_of(text)
        async with aclosing(Api(self._harness)) as api:
            for sent, message in enumerate(messages):
                try:
                    await api.send(chat, message)
                except HarmlessError as error:
                    part = f"Only {sent} of {len(messages)} parts went. " if sent else ""
                    raise HarmlessError(f"{part}{error}") from None
        self._tell_session(chat, text)

    def _tell_session(self, chat: int, text: str) -> None:
        """So that the model knows what the user is answering."""
        with suppress(HarmlessError, OSError):
            if (account := Ledger(self._harness).entries.chats.get(chat)) and account.session:
                told = f"This was delivered to the user in this chat:\n\n{text}"
                self._harness.send(account.session, UserMessage(told, source="telegram"))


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
