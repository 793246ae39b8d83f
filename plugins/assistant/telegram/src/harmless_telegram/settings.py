"""The `[telegram]` table, the token, and the chat that a session belongs to."""

import re
from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import ConfigError, Harness, Record, StateKey
from harmless_plumbing import EncryptedOrLocalUrl, secret_variable

VARIABLE = "TELEGRAM_BOT_TOKEN"
TOKEN_FORM = r"[0-9]+:[A-Za-z0-9_-]{8,}"

CHAT = StateKey[int]("telegram.chat", int, int, "process")
"""0 unless the bot has the session open."""


class TelegramSettings(Record, frozen=True):
    allow: tuple[Annotated[int, Meta(gt=0)], ...] = ()
    identity: str | None = None
    question_timeout: Annotated[float, Meta(gt=0, le=604_800)] = 3600
    base_url: EncryptedOrLocalUrl = "https://api.telegram.org"
    timeout: Annotated[float, Meta(gt=0, le=3600)] = 60


def require_token(harness: Harness) -> str:
    if not (token := secret_variable(harness, VARIABLE)):
        raise ConfigError(f"{VARIABLE} is not set. Set it to the token that @BotFather gave you.")
    if not re.fullmatch(TOKEN_FORM, token):
        raise ConfigError(f"{VARIABLE} is not of the form NUMBER:SECRET. Copy the token again.")
    return token
