"""Slack messages from Harmless."""

from typing import TYPE_CHECKING

from harmless_core import lazy_exports
from harmless_hookspecs import Harness, Session, Settings, hookimpl
from harmless_plumbing import channel_name

from .settings import VARIABLE, SlackSettings, find_token

if TYPE_CHECKING:
    from .api import Posted, Unconfirmed, post_message
else:
    __getattr__ = lazy_exports(
        __name__,
        dict.fromkeys(("Posted", "Unconfirmed", "post_message"), ".api"),
    )

__all__ = ["Posted", "Unconfirmed", "channel_name", "find_token", "post_message"]


@hookimpl
def register_settings() -> list[Settings]:
    return [Settings("slack", SlackSettings)]


@hookimpl(optionalhook=True)
def register_channels(harness: Harness) -> list[object]:
    from .channel import SlackChannel

    return [SlackChannel(harness)]


@hookimpl(optionalhook=True)
def find_poster(harness: Harness) -> object:
    from .channel import SlackChannel

    return SlackChannel(harness)


@hookimpl
def session_opened(session: Session) -> None:
    """Mask the token before any tool can read it."""
    find_token(session.harness)


@hookimpl(optionalhook=True)
def learn_secrets(harness: Harness) -> None:
    find_token(harness)


@hookimpl(optionalhook=True)
def list_connectors(harness: Harness) -> list[dict[str, str]]:
    row = {"name": "slack", "kind": "channel"}
    if not find_token(harness):
        return [row | {"status": "off", "detail": f"Set {VARIABLE}."}]
    return [row | {"status": "configured", "detail": "Delivers to slack:CHANNEL."}]
