"""The kernel's values as the API shows them."""

from typing import Any

import msgspec

from harmless_hookspecs import Event, Harness, Message, MessageAdded, Reply, Session, replace


def plain(value: object) -> dict[str, Any]:
    made: dict[str, Any] = msgspec.to_builtins(value, enc_hook=str)
    return made


def shown(harness: Harness, message: Message) -> Message:
    if isinstance(message, Reply):
        message = replace(message, payload=None)  # It is for its vendor alone, and may be large.
    return replace(message, text=harness.scrub(message.text))


def child_field(speaker: Session) -> dict[str, Any]:
    return {"child": {"id": speaker.id, "title": speaker.title}} if speaker.parent else {}


def event_data(speaker: Session, event: Event) -> dict[str, Any]:
    if isinstance(event, MessageAdded):
        event = MessageAdded(shown(speaker.harness, event.message))
    return plain(event) | child_field(speaker)
