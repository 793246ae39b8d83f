"""Sending text to KIND:DEST."""

import asyncio
from typing import cast

from harmless_hookspecs import ConfigError, HarmlessError, Harness, did_you_mean

from .hooks import Channel
from .record import Task
from .settings import QUIET

_LONGEST_TARGET = 2000
_SECONDS_TO_SEND = 300


async def check_target(harness: Harness, target: str) -> str:
    """Return the target in the form to store, or raise `HarmlessError` if it cannot work."""
    channel, destination = await _find(harness, target)
    lasting = await channel.check(destination)
    return f"{channel.name}:{lasting or destination}"


async def deliver(harness: Harness, target: str, text: str) -> bool:
    """Send text, or return False if it is blank. Raises `HarmlessError`. Nobody is asked."""
    if not text.strip():
        return False
    channel, destination = await _find(harness, target)
    try:
        async with asyncio.timeout(_SECONDS_TO_SEND):
            await channel.send(destination, harness.scrub(text))
    except HarmlessError:
        raise
    except Exception as error:
        raise HarmlessError(f"Delivery to {target} failed: {error!r}") from error
    return True


async def deliver_result(harness: Harness, task: Task) -> Task:
    """Deliver an ended task's reply or failure. If that fails, `delivery_error` says why."""
    if not task.deliver or task.status == "cancelled":
        return task
    text = task.result or ""
    if task.status != "done":
        text = f"Task {task.id} ({task.gist}) failed: {task.error}\n\n{text}".rstrip()
    elif text.strip() and task.deliver.startswith("session:"):
        text = f"Task {task.id} ({task.gist}) is done.\n\n{text}"
    if task.unapproved and (text or not task.restrictions.state.get(QUIET.name)):
        text += f"\n\nNobody was there to approve {', '.join(task.unapproved)}."
    try:
        await deliver(harness, task.deliver, text.lstrip("\n"))
    except HarmlessError as error:
        return task.changed(delivery_error=harness.scrub(str(error)))
    return task


async def _find(harness: Harness, target: str) -> tuple[Channel, str]:
    found = await harness.hooks.merge("register_channels", object, harness=harness)
    channels = {name.lower(): cast(Channel, channel) for name, channel in found.items()}
    kinds = f"The kinds are: {', '.join(sorted(channels))}."
    kind, _, destination = (part.strip() for part in target.partition(":"))
    if not destination or len(target) > _LONGEST_TARGET or not destination.isprintable():
        raise ConfigError(
            f"{target!r:.100} is not a target. Write KIND:DEST on one line, such as "
            f"file:results.txt. {kinds}"
        )
    if kind.lower() not in channels:
        raise ConfigError(f"Nothing delivers {kind!r}.{did_you_mean(kind, channels)} {kinds}")
    return channels[kind.lower()], destination
