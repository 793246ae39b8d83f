"""Which connections are ready to use. No vendor is asked."""

import os
from contextlib import suppress
from typing import Literal
from urllib.parse import urlsplit

import harmless_auth
import harmless_local
from harmless_hookspecs import (
    Choice,
    ConfigError,
    Connection,
    Harness,
    Value,
    counted,
    printable,
    require_plugin,
)

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_SOURCES = {"login": "signed in", "store": "stored key", "command": "key from a command"}

State = Literal["ready", "no credential", "unknown"]


class Readiness(Value, frozen=True):
    connection: str
    state: State
    note: str
    sign_in: str | None = None
    """The title of its sign-in, if it has one."""
    key_variable: str | None = None

    def as_choice(self) -> Choice:
        return Choice(self.connection, self.connection, note=printable(self.note))


async def readiness_of_all(harness: Harness) -> list[Readiness]:
    """Those that are ready come first."""
    servers = []
    with suppress(ConfigError):
        require_plugin(harness, "local")
        servers = await harmless_local.discover(harness)
    running = {found.connection: len(found.models) for found in servers}
    rows = [
        Readiness(name, "ready", f"running, with {counted(count, 'model')}")
        if (count := running.get(name)) is not None
        else await readiness(harness, name)
        for name in await harness.connections()
    ]
    return sorted(rows, key=lambda row: (row.state != "ready", not row.sign_in))


async def readiness(harness: Harness, name: str) -> Readiness:
    connection = (await harness.connections())[name]
    variable, sign_in = connection.api_key_env, None
    source = f"key in {variable}" if os.environ.get(variable or "", "").strip() else ""
    if "login" in await harness.commands():
        status = await harmless_auth.status(harness, name)
        sign_in = status.sign_in
        if status.problem and status.source in (None, "login"):
            return Readiness(name, "no credential", status.problem, sign_in, variable)
        if status.source:
            source = _SOURCES.get(status.source, f"key in {status.place}")
            source += f" as {status.account}" if status.account else ""
    if source:
        return Readiness(name, "ready", source, sign_in, variable)
    state, note = _without_credential(harness, name, connection, sign_in)
    return Readiness(name, state, note, sign_in, variable)


def _without_credential(
    harness: Harness, name: str, connection: Connection, sign_in: str | None
) -> tuple[State, str]:
    try:
        address = urlsplit(connection.base_url or "")
    except ValueError:
        return "unknown", "its base_url is not an address"
    place = address.netloc.rpartition("@")[2]
    own = harness.source_of(f"connections.{name}.base_url") != "default"
    if address.hostname in _THIS_MACHINE and not (own or sign_in):
        return "unknown", f"not seen running at {place}"
    if sign_in:
        return "no credential", "needs a sign-in or a key"
    if connection.api_key_env:
        return "no credential", f"needs a key ({connection.api_key_env})"
    return ("ready", f"your server at {place}") if own else ("unknown", place)
