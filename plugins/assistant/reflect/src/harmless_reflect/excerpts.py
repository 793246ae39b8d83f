"""The turns that have not been read yet, as text for a model."""

from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import UTC, datetime, timedelta

from harmless_hookspecs import Message, Reply, StoredSession, ToolResult, UserMessage, to_json

from . import PULSE_PROMPT

Scrub = Callable[[str], str]

_LONGEST_MESSAGE = 4000
_LONGEST_CALL = 300
_GIVEN_UP_AFTER = timedelta(hours=1)


def unread_turns(stored: StoredSession, read: Collection[str], scrub: Scrub) -> dict[str, str]:
    """By id, oldest first. A turn that may still be running is left for another time."""
    turns, transcript = stored.turns, stored.transcript
    ends = [*(turn.start for turn in turns[1:]), len(transcript)]
    found = {
        turn.id: "\n".join(_lines(transcript[turn.start : end], scrub))
        for turn, end in zip(turns, ends, strict=False)
        if turn.id not in read and turn.prompt != PULSE_PROMPT
    }
    if found and not _has_settled(stored):
        found.pop(turns[-1].id, None)
    return {turn_id: text for turn_id, text in found.items() if text}


def batches(turns: dict[str, str], size: int) -> Iterator[dict[str, str]]:
    """As many turns at a time as fit in `size` characters."""
    batch: dict[str, str] = {}
    used = 0
    for turn_id, whole in turns.items():
        text = _cut(whole, size)
        if batch and used + len(text) > size:
            yield batch
            batch, used = {}, 0
        batch[turn_id] = text
        used += len(text)
    if batch:
        yield batch


def _has_settled(stored: StoredSession) -> bool:
    last = stored.transcript[-1] if stored.transcript else None
    idle = datetime.now(UTC) - datetime.fromisoformat(stored.summary.updated_at)
    return (isinstance(last, Reply) and not last.calls) or idle > _GIVEN_UP_AFTER


def _lines(messages: Sequence[Message], scrub: Scrub) -> Iterator[str]:
    """What tools returned is bulky and is others' words, so only their failures are shown."""

    def line(label: str, text: str, most: int) -> str:
        # Indented, so that no text can pass for the start of a message of the user's.
        return f"{label}: " + "\n  ".join(_cut(scrub(text), most).splitlines())

    for message in messages:
        if isinstance(message, UserMessage):
            label = "User" if message.source == "user" else "A message from elsewhere"
            yield line(label, message.text, _LONGEST_MESSAGE)
        elif isinstance(message, Reply):
            if message.text.strip():
                yield line("Assistant", message.text, _LONGEST_MESSAGE)
            for call in message.calls:
                yield line("Call", f"{call.name} {to_json(call.arguments)}", _LONGEST_CALL)
        elif isinstance(message, ToolResult) and message.is_error:
            yield line("Failed", f"{message.name}: {message.text}", _LONGEST_CALL)


def _cut(text: str, most: int) -> str:
    half = (most - len(" [...] ")) // 2
    return text if len(text) <= most else f"{text[:half]} [...] {text[-half:]}"
