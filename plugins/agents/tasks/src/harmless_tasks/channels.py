"""The kinds `file` and `session`."""

import os
from pathlib import Path

from harmless_hookspecs import ConfigError, Harness, UserMessage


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
