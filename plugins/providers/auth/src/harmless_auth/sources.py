"""Where a connection's credential comes from. This is the one place that knows the order."""

import asyncio
import os
import time
from typing import Literal
from weakref import WeakKeyDictionary

from harmless_hookspecs import Connection, Credential, Harness, Value

from . import keys
from .flows import AuthSettings, origin
from .store import Login, Store, Stored
from .tokens import LoginRefresher

Kind = Literal["login", "environment", "store", "command", "dotenv", "netrc"]

_RECHECK_SECONDS = 10


class Source(Value, frozen=True):
    kind: Kind
    place: str = ""
    """The variable or the file."""
    key: str = ""
    login: Login | None = None

    def __repr__(self) -> str:
        return f"Source({self.kind!r}, {self.place!r})"


class _Memory:
    """What this process knows of one connection."""

    def __init__(self, harness: Harness, name: str) -> None:
        self.store = Store(harness, name)
        self.refresher = LoginRefresher(name)
        self.one_command = asyncio.Lock()
        self.printed: dict[str, str] = {}
        self.filed: Source | None = None
        self.filed_for: Connection | None = None
        self.filed_at = 0.0


_memories: WeakKeyDictionary[Harness, dict[str, _Memory]] = WeakKeyDictionary()


def _memory(harness: Harness, name: str) -> _Memory:
    memories = _memories.setdefault(harness, {})
    if name not in memories:
        memories[name] = _Memory(harness, name)
    return memories[name]


def find_source(
    harness: Harness, name: str, connection: Connection, stored: Stored
) -> Source | None:
    """Runs no command and sends nothing."""
    if stored.login and stored.login.origin == origin(connection.base_url):
        return Source("login", login=stored.login)
    if key := os.environ.get(variable := connection.api_key_env or "", "").strip():
        return Source("environment", variable, key)
    if stored.key and stored.key.origin == origin(connection.base_url):
        return Source("store", key=stored.key.secret)
    if name in harness.settings(AuthSettings).commands:
        return Source("command", f"auth.commands.{name}")
    memory, now = _memory(harness, name), time.monotonic()
    if memory.filed_for is not connection or now - memory.filed_at > _RECHECK_SECONDS:
        memory.filed = _from_files(harness, name, connection)
        memory.filed_for, memory.filed_at = connection, now
    return memory.filed


def _from_files(harness: Harness, name: str, connection: Connection) -> Source | None:
    if key := keys.from_dotenv(harness, connection):
        return Source("dotenv", ".env", key)
    for file in ("~/.authinfo", "~/.netrc"):
        if key := keys.from_netrc(file, name, connection):
            return Source("netrc", file, key)
    return None


def held_back(name: str, connection: Connection, stored: Stored) -> str | None:
    """Why what is stored is not used, if the connection now leads somewhere else."""
    made_for = [held.origin for held in (stored.login, stored.key) if held]
    if not made_for or (now := origin(connection.base_url)) in made_for:
        return None
    return (
        f"What is stored for {name} was made for {made_for[0]}, so it is not sent to "
        f"{now or 'another address'}. Change base_url back, or run `harmless login {name}`."
    )


async def credential(
    harness: Harness, name: str, connection: Connection, *, renew: bool
) -> Credential | None:
    memory = _memory(harness, name)
    stored = memory.store.read()
    if reason := held_back(name, connection, stored):
        harness.warn(reason)
    source = find_source(harness, name, connection, stored)
    # The kernel reads the variable itself, after the other plugins have had their say.
    if source is None or source.kind == "environment":
        return None
    if source.login:
        login = await memory.refresher.current(harness, source.login, renew=renew)
        return Credential(login.access_token, "token", login.account_id, login.flow)
    if source.kind != "command":
        return Credential(source.key)
    line = harness.settings(AuthSettings).commands[name]
    async with memory.one_command:
        if renew or line not in memory.printed:
            memory.printed[line] = await keys.from_command(harness, name, line)
    return Credential(memory.printed[line])
