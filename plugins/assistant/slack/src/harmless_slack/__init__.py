"""Slack messages from Harmless."""

from harmless_hookspecs import Harness, Settings, hookimpl, when
from harmless_plumbing import channel_name, secret_variable

from .api import (
    VARIABLE,
    Posted,
    SlackSettings,
    Unconfirmed,
    find_token,
    post_message,
    require_token,
)

__all__ = ["Posted", "Unconfirmed", "channel_name", "find_token", "post_message"]


class SlackChannel:
    """Delivery to `slack:CHANNEL`."""

    name = "slack"

    def __init__(self, harness: Harness) -> None:
        self._harness = harness
        self.ready = bool(secret_variable(harness, VARIABLE))

    async def check(self, destination: str) -> str:
        channel = channel_name(destination)
        require_token(self._harness)
        return channel

    async def send(self, destination: str, text: str) -> None:
        await post_message(self._harness, destination, text)

    async def post(self, channel: str, text: str) -> tuple[bool, str]:
        try:
            posted = await post_message(self._harness, channel, text)
        except Unconfirmed as error:
            return False, str(error)
        return True, f"#{posted.channel}, message {posted.ts}."


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("slack", SlackSettings)]


@hookimpl(optionalhook=True)
def register_channels(harness: Harness) -> list[object]:
    return [SlackChannel(harness)]


@hookimpl(optionalhook=True)
def find_poster(harness: Harness) -> object:
    return SlackChannel(harness)


@hookimpl(optionalhook=True)
@when(variable=VARIABLE)
def learn_secrets(harness: Harness) -> None:
    find_token(harness)


@hookimpl(optionalhook=True)
def list_connectors(harness: Harness) -> list[dict[str, str]]:
    row = {"name": "slack", "kind": "channel"}
    if not find_token(harness):
        return [row | {"status": "off", "detail": f"Set {VARIABLE}."}]
    return [row | {"status": "configured", "detail": "Delivers to slack:CHANNEL."}]
