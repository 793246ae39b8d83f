"""Which servers a session has, and when they start and end."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harmless_hookspecs import (
    ConfigError,
    Harness,
    Session,
    StateKey,
    require_plugin,
    workspace_folders,
)

from .definitions import Definition, McpSettings, tell_of_unused
from .entries import parse_entry
from .names import server_name
from .pool import Pool
from .server import Server

# Importing the SDK competes for the interpreter, so a request or a first screen goes ahead of it.
_HEAD_START = 0.5


class SessionServers:
    def __init__(self) -> None:
        self.shared: Pool | None = None
        """The servers of the files, which all sessions of a harness use."""
        self.own = Pool([], {})


SESSION_SERVERS = StateKey[SessionServers](
    "mcp.seat", SessionServers, SessionServers, scope="process"
)


def pool_of(session: Session) -> Pool:
    servers_here = session.state(SESSION_SERVERS).get()
    inherited = pool_of(session.parent) if session.parent else servers_here.shared
    return inherited | servers_here.own if inherited else servers_here.own


def shared_pool(harness: Harness) -> Pool | None:
    pools = (
        session.state(SESSION_SERVERS).get().shared for session in harness.live_sessions.values()
    )
    return next(filter(None, pools), None)


async def add_servers(
    session: Session, servers: Mapping[str, Any], *, source: str, literal: bool = False
) -> None:
    """Give a session and its children more servers, until it closes. It waits for none to start.

    `servers` is like `mcpServers`, and the caller vouches for it. `source` is shown in the list.
    With `literal`, ${VARIABLES} are left alone. After a `ConfigError`, none has been added.
    """
    servers_here = session.state(SESSION_SERVERS).get()
    require_plugin(session.harness, "mcp")
    if session.id not in session.harness.live_sessions:
        raise ConfigError("MCP servers need an open session.")
    await join(session)
    definitions: dict[str, Definition] = {}
    for written, value in servers.items():
        name = server_name(written)
        try:
            if name in definitions:
                raise ValueError(f"another is also known as {name}. Rename one.")
            entry = parse_entry(value)
        except ValueError as error:
            raise ConfigError(f"The MCP server {written!r} from {source}: {error}") from None
        status = "disabled" if entry.disabled else ""
        definitions[name] = Definition(name, source, entry, status, literal=literal)
    for one in definitions.values():
        tell_of_unused(session.harness, one.name, () if one.status else one.entry.unused)
    below = pool_of(session).definitions
    added = Pool.of(session.harness, list(definitions.values()), session.cwd, below)
    replaced = {
        name: old for name, old in servers_here.own.servers.items() if name in added.servers
    }
    servers_here.own |= added
    start_soon(session)
    for other in session.harness.live_sessions.values():
        other.refresh()
    await Pool([], replaced).close()


async def wait_for_servers(session: Session) -> None:
    """Wait until each server has started or failed, so that `session.tools()` is complete."""
    share_folders(session.harness)
    await pool_of(session).settle()
    session.refresh()


async def meet_servers(session: Session) -> None:
    share_folders(session.harness)
    await pool_of(session).meet(session.harness.settings(McpSettings).first_wait)


def share_folders(harness: Harness) -> None:
    """A server's roots are the workspaces of the sessions that have it."""
    roots: dict[Server, list[Path]] = {}
    for session in harness.live_sessions.values():
        folders = workspace_folders(session)
        for server in pool_of(session).servers.values():
            roots.setdefault(server, []).extend(folders)
    for server, folders in roots.items():
        server.set_roots(list(dict.fromkeys(folders)))


def start_soon(session: Session) -> None:
    share_folders(session.harness)
    pool = pool_of(session)
    if any(server.status == "idle" for server in pool.servers.values()):
        asyncio.get_running_loop().call_later(_HEAD_START, pool.start)


async def join(session: Session) -> None:
    harness = session.harness
    pool = shared_pool(harness) or await Pool.read(harness)
    # Another session may have opened while the files were read.
    session.state(SESSION_SERVERS).get().shared = shared_pool(harness) or pool
