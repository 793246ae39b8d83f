"""Delivery to `telegram:CHAT`."""

import re
from contextlib import aclosing, suppress

from harmless_hookspecs import ConfigError, HarmlessError, Harness, UserMessage

from .api import Api
from .ledger import Ledger
from .settings import require_token
from .text import messages_of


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
