"""Token counts from the length of text, for when no server has given one."""

from collections.abc import Iterable, Iterator

from harmless_hookspecs import Message, Note, Reply, ToolResult, UserMessage

_CHARACTERS_PER_TOKEN = 4
_TOKENS_PER_IMAGE = 1000


def estimate(text: str) -> float:
    return len(text) / _CHARACTERS_PER_TOKEN


def estimate_messages(messages: Iterable[Message]) -> float:
    return sum(tokens for message in messages for _, tokens in pieces(message))


def pieces(message: Message) -> Iterator[tuple[str, float]]:
    """Each kind of thing in a message, with its tokens."""
    match message:
        case UserMessage(source="user"):
            yield "your messages", estimate(message.text)
        case UserMessage():
            yield f"messages from {message.source}", estimate(message.text)
        case Note():
            yield "notes and summaries", estimate(message.text)
        case ToolResult():
            yield f"results of {message.name}", estimate(message.text)
        case Reply():
            yield "replies", estimate(message.text)
            yield "tool calls", sum(estimate(f"{c.name}{c.arguments}") for c in message.calls)
            if message.payload is not None:  # Otherwise the reasoning is not sent back.
                counted = message.usage.reasoning if message.usage else 0
                yield "reasoning", counted or estimate(message.reasoning)
    if isinstance(message, UserMessage | ToolResult):
        yield "images", _TOKENS_PER_IMAGE * len(message.images)
