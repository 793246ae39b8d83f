"""Sending text to KIND:DEST, and the kinds `file` and `session`."""

import asyncio
import os
from pathlib import Path
from typing import cast

from harmless_hookspecs import ConfigError, HarmlessError, Harness, UserMessage, did_you_mean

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
        said = harness.hooks.explain(error, channel.send)
        raise HarmlessError(f"Delivery to {target} failed. {said}") from error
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


class FileChannel:
    name = "file"

    def __init__(self, harness: Harness) -> None:
        self._harness = harness

    async def check(self, destination: str) -> str:
        path = self._harness.project / os.path.expanduser(destination)
        if not os.path.isdir(path.parent):
            raise ConfigError(f"Nothing can be delivered to {path}: make its folder first.")
        try:
            exists = bool(path.stat())  # From Python 3.14, `exists` hides every error.
        except FileNotFoundError:
            exists = False
        except OSError as error:
            raise ConfigError(f"{path} cannot be used: {error.strerror}.") from None
        if exists and not os.path.isfile(path):
            raise ConfigError(f"{path} is not a regular file. Name a file to append to.")
        if not os.access(path if exists else path.parent, os.W_OK):
            raise ConfigError(f"{path} cannot be written. Name another file.")
        return os.path.realpath(path)

    async def send(self, destination: str, text: str) -> None:
        path = Path(await self.check(destination))
        # A task could otherwise leave a link here, and have its reply written anywhere.
        if os.path.isabs(destination) and path != Path(destination):
            raise ConfigError(f"{destination} now leads to {path}, so nothing was written.")
        with path.open("ab", buffering=0) as file:
            file.write(f"{text.rstrip()}\n".encode(errors="replace"))


class SessionChannel:
    name = "session"

    def __init__(self, harness: Harness) -> None:
        self._harness = harness

    async def check(self, destination: str) -> str:
        if destination in self._harness.live_sessions:
            return destination
        return self._harness.read_session(destination).summary.id

    async def send(self, destination: str, text: str) -> None:
        self._harness.send(destination, UserMessage(text, source="task"))
