"""Delivery to `slack:CHANNEL`."""

from harmless_hookspecs import Harness
from harmless_plumbing import channel_name, secret_variable

from .api import Unconfirmed, post_message
from .settings import VARIABLE, require_token


class SlackChannel:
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
