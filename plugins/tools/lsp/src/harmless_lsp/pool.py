"""The servers that a harness's sessions share, and the hook by which a plugin supplies one.

Implement it with `@hookimpl(optionalhook=True)`.
"""

import asyncio
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Protocol
from weakref import WeakKeyDictionary

from harmless_hookspecs import Harness, Session, StateKey, ToolError, hookspec, is_inside
from harmless_plumbing import root_session

from .choosing import ServerSettings, choose, serves
from .server import Server


class LanguageServer(Protocol):
    """Values are the protocol's own JSON, in UTF-16 positions. Raise `ToolError` to fail."""

    async def sync(self, path: Path, text: str) -> None:
        """Take the file's current text. It comes before each question about the file."""

    async def request(self, method: str, params: dict[str, Any]) -> Any: ...

    async def diagnostics(self, path: Path) -> list[dict[str, Any]]:
        """Wait for those of the current text. The caller sets the time limit."""


@hookspec
def find_language_server(session: Session, path: Path) -> LanguageServer | None:
    """Supply a server that is already running for this file, such as an editor's.

    The first answer stands. It is also asked before each edit, so keep it quick.
    """


@hookspec
def register_language_servers(
    harness: Harness,
) -> Iterable[tuple[str, dict[str, Any], Path]] | None:
    """Give each server's name, its entry as in Claude Code's `.lsp.json`, and its file.

    They start only in a trusted project. One under `[lsp.servers]` for the same extension wins.
    """


class _Pool:
    def __init__(self) -> None:
        self.servers: dict[ServerSettings, Server] = {}
        self.users: set[str] = set()


HAS_SERVERS = StateKey[bool]("lsp.has_servers", bool, bool, "process")
_POOLS: WeakKeyDictionary[Harness, _Pool] = WeakKeyDictionary()


async def running_server(session: Session, path: Path) -> LanguageServer | None:
    """A plugin's, or one of ours that is ready. Nothing is started."""
    if supplied := await _supplied(session, path):
        return supplied
    pool = _POOLS.get(session.harness)
    if not pool or not is_inside(path, [session.harness.project]):
        return None
    ready = (s for spec, s in pool.servers.items() if s.ready and serves(spec, path))
    return next(ready, None)


async def server_for(session: Session, path: Path) -> LanguageServer:
    """Starts one if need be, which also replaces one that has crashed."""
    if supplied := await _supplied(session, path):
        return supplied
    harness = session.harness
    if not harness.trust.granted:
        raise ToolError(
            "a language server can run the project's code, so it starts only in a trusted "
            "project. The user can run `harmless trust`, and then start Harmless again."
        )
    if not is_inside(path, [harness.project]):
        raise ToolError(f"{path} is outside the trusted project, so no language server opens it.")
    spec = choose(harness, path)
    pool = _POOLS.setdefault(harness, _Pool())
    # What a subagent starts is still of use to its parent.
    session = root_session(session)
    pool.users.add(session.id)
    session.state(HAS_SERVERS).set(True)
    server = pool.servers.get(spec)
    if server is None or server.failed:
        server = pool.servers[spec] = Server(harness, spec)
    await server.started()
    return server


async def release(session: Session) -> None:
    """The servers stop with the last session that asked for one."""
    if pool := _POOLS.get(session.harness):
        pool.users.discard(session.id)
        if not pool.users:
            del _POOLS[session.harness]
            await asyncio.gather(*(server.stop() for server in pool.servers.values()))


async def _supplied(session: Session, path: Path) -> LanguageServer | None:
    hooks = session.harness.hooks
    found: LanguageServer | None = await hooks.first(
        "find_language_server", session=session, path=path
    )
    return found
