"""The `[slack]` table, and the token."""

from typing import Annotated

from msgspec import Meta

from harmless_hookspecs import ConfigError, Harness, Record
from harmless_plumbing import EncryptedOrLocalUrl, secret_variable

VARIABLE = "SLACK_BOT_TOKEN"


class SlackSettings(Record, frozen=True):
    base_url: EncryptedOrLocalUrl = "https://slack.com/api"
    timeout: Annotated[float, Meta(gt=0, le=3600)] = 60


def find_token(harness: Harness) -> str:
    """Also has it masked, and kept from commands. Empty if there is none."""
    return secret_variable(harness, VARIABLE)


def require_token(harness: Harness) -> str:
    if not (token := find_token(harness)):
        raise ConfigError(f"{VARIABLE} is not set. Set it to a bot token that has chat:write.")
    if not all("!" <= character <= "~" for character in token):
        raise ConfigError(f"{VARIABLE} has a space or an odd character. Copy the token again.")
    return token
