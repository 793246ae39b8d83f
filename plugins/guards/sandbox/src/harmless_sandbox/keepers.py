"""A session's keepers. One is kept for each level, since starting it costs many commands' time."""

import asyncio
import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress

from harmless_hookspecs import Session

from .backend import Backend
from .levels import Level
from .policy import Policy
from .state import KEEPERS

_PATIENCE = 5


class Keeper:
    def __init__(self, argv: list[str], version: object) -> None:
        self.version = version
        self.commands: set[asyncio.Task[None]] = set()
        self.made: list[str] = []
        """What its commands have made in a /tmp that they share with other programs."""
        # It ends everything when this closes, which the kernel does even after `kill -9`.
        self._control, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                argv,
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                cwd="/",
                env={},
                start_new_session=True,
            )
        self.pid = self._process.pid

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def open_channel(self, streams: tuple[int, int]) -> socket.socket:
        ours, theirs = socket.socketpair()
        if hasattr(socket, "SO_PASSCRED"):
            ours.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        with theirs, suppress(ConnectionError):  # The channel then ends at once, and says so.
            socket.send_fds(self._control, [b"."], [theirs.fileno(), *streams])
        ours.setblocking(False)
        return ours

    def stop(self) -> None:
        self._control.close()

    async def end(self) -> str:
        """Returns its last words."""
        self.stop()
        return await asyncio.to_thread(self._collect)

    def _collect(self) -> str:
        try:
            said = self._process.communicate(timeout=_PATIENCE)[1]
        except subprocess.TimeoutExpired:
            self._process.kill()
            return "it did not end when told to"
        except ValueError:  # It has been collected before.
            return ""
        return said.decode(errors="replace").strip()


class Keepers:
    def __init__(self) -> None:
        self.temp = os.path.realpath(tempfile.mkdtemp(prefix="harmless-"))
        self._current: dict[Level, Keeper] = {}
        self._former: list[Keeper] = []

    def get(self, level: Level, backend: Backend, policy: Policy) -> Keeper:
        for name in ("tmp", "root-tmp"):
            os.makedirs(f"{self.temp}/{name}", exist_ok=True)
        keeper, version = self._current.get(level), (backend.name, backend.version(policy))
        if not (keeper and keeper.alive and keeper.version == version):
            self._former += [keeper] if keeper else []
            keeper = self._current[level] = Keeper(backend.keeper(policy, serving=True), version)
        for former in self._former:
            if not former.commands:
                former.stop()
        return keeper

    def __iter__(self) -> Iterator[Keeper]:
        return iter([*self._current.values(), *self._former])

    async def close(self) -> None:
        keepers = list(self)
        await asyncio.gather(*(keeper.end() for keeper in keepers))
        if commands := [task for keeper in keepers for task in keeper.commands]:
            await asyncio.wait(commands, timeout=_PATIENCE)
        await asyncio.to_thread(shutil.rmtree, self.temp, ignore_errors=True)


def keepers_of(session: Session) -> Keepers:
    if not (keepers := session.state(KEEPERS).get()):
        session.state(KEEPERS).set(keepers := Keepers())
    return keepers
