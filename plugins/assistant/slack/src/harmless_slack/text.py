"""Text as Slack must be given it."""

import html

from harmless_hookspecs import ConfigError, printable

MOST_CHARACTERS = 40_000
_MESSAGE_UNITS = 3_900


def messages_of(text: str) -> list[str]:
    """Escaped, so that it can mention nobody, and cut at line ends into what Slack shows whole."""
    if not text.strip():
        raise ConfigError("The message is blank. Give it some text.")
    if len(text) > MOST_CHARACTERS:
        raise ConfigError(
            f"The message is over Slack's limit of {MOST_CHARACTERS:,} characters. Shorten it."
        )
    rest, messages = printable(text), []
    while rest:
        end = _fitting(rest)
        messages.append(html.escape(rest[:end], quote=False))
        rest = rest[end:]
    return [message for message in messages if message.strip()]


def _fitting(text: str) -> int:
    units = 0
    for index, character in enumerate(text):
        units += len(html.escape(character, quote=False).encode("utf-16-le")) // 2
        if units > _MESSAGE_UNITS:
            return text.rfind("\n", index // 2, index) + 1 or index
    return len(text)
