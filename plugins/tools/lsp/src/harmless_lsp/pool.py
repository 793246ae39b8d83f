"""The servers that a harness's sessions share, and the hook by which a plugin supplies one.

Implement it with `@hookimpl(optionalhook=True)`.
"""

import asyncio
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Protocol
from weakref import WeakKeyDictionary

from harmless_hookspecs import Harness, Session, StateKey, ToolError, hookspec, is_inside, to_json
from harmless_plumbing import root_session

from .choosing import choose
from .server import Server
from .specs import Spec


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
        self.servers: dict[str, Server] = {}
        """By their specs, as JSON."""
        self.crashes: Counter[str] = Counter()
        self.users: set[str] = set()


_MOST_CRASHES = 3
HAS_SERVERS = StateKey[bool]("lsp.has_servers", bool, bool, "process")
_POOLS: WeakKeyDictionary[Harness, _Pool] = WeakKeyDictionary()


async def server_for_edit(session: Session, path: Path) -> LanguageServer | None:
    """It may still be starting. One that could not start, or keeps crashing, is left alone."""
    harness = session.harness
    if supplied := await _supplied(session, path):
        return supplied if await session.files.may_read(path) else None
    if not (harness.trust.granted and is_inside(path, [harness.project])):
        return None
    try:
        spec = await choose(harness, path)
    except ToolError:
        return None
    if not (spec.follows_edits and await session.files.may_read(path)):
        return None
    pool, key = _POOLS.setdefault(harness, _Pool()), to_json(spec)
    old = pool.servers.get(key)
    if old and old.failed and (not old.has_run or pool.crashes[key] >= _MOST_CRASHES):
        return None
    return _shared(session, spec)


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
    server = _shared(session, await choose(harness, path))
    await server.started()
    return server


def _shared(session: Session, spec: Spec) -> Server:
    pool, key = _POOLS.setdefault(session.harness, _Pool()), to_json(spec)
    # What a subagent starts is still of use to its parent.
    session = root_session(session)
    pool.users.add(session.id)
    session.state(HAS_SERVERS).set(True)
    server = pool.servers.get(key)
    if server is None or server.failed:
        pool.crashes[key] += server is not None
        server = pool.servers[key] = Server(session.harness, spec)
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
