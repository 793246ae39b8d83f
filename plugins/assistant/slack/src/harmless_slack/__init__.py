"""Slack messages from Harmless."""

from harmless_hookspecs import Harness, Settings, hookimpl, when
from harmless_plumbing import channel_name

from .api import Posted, Unconfirmed, post_message
from .channel import SlackChannel
from .settings import VARIABLE, SlackSettings, find_token

__all__ = ["Posted", "Unconfirmed", "channel_name", "find_token", "post_message"]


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
