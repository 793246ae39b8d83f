"""The names of chat channels."""

import re

from harmless_hookspecs import ConfigError


def channel_name(channel: str) -> str:
    """A channel's name without its `#`, or the id of a channel or a member."""
    name = channel.strip().removeprefix("#")
    if re.match(r"xox[a-z][-.]|xapp-", name):
        raise ConfigError("That is a Slack token, which is never stored. Give a channel instead.")
    if not re.fullmatch(r"\w[\w.-]{0,79}", name):
        raise ConfigError(
            f"{channel!r:.100} is not a Slack channel. Give a name such as ops, or an id."
        )
    return name
