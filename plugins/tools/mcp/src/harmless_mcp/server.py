"""One server: starting it, using it, and starting it again once it has gone."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from harmless_hookspecs import Harness, Session, Tool, ToolError, printable

from .definitions import Definition, McpSettings
from .entries import ToolLimits
from .instructions import Instructions

if TYPE_CHECKING:
    from mcp import Client
    from mcp_types import Prompt

    from .connection import Connection

T = TypeVar("T")


class Server:
    def __init__(
        self, harness: Harness, definition: Definition, cwd: Path, limits: Sequence[ToolLimits]
    ) -> None:
        self.harness, self.definition, self.name = harness, definition, definition.name
        self.cwd, self.limits = cwd, limits
        self.roots = [cwd]
        self.instructions = Instructions(harness, definition, cwd)
        self.settings = harness.settings(McpSettings)
        self.tools: list[Tool] = []
        """They outlast a connection, so that a call can bring the server back."""
        self.asking: set[str] = set()
        """The tools that a person must approve each time."""
        self.prompts: list[Prompt] = []
        self._opening: asyncio.Task[Connection] | None = None
        self._connections: list[Connection] = []
        self._closed = False

    @property
    def status(self) -> str:
        if self._closed:
            return "closed"
        if self._opening is None:
            return "idle"
        if not self._opening.done():
            return "starting"
        return "failed" if self.problem else "connected"

    @property
    def problem(self) -> str:
        return self._connections[-1].problem if self._connections else ""

    def allows(self, tool: str) -> bool:
        return all(limits.allows(tool) for limits in self.limits)

    def set_roots(self, roots: list[Path]) -> None:
        if roots != self.roots:
            self.roots = roots
            for connection in self._connections:
                connection.roots_changed()

    def start(self) -> "asyncio.Task[Connection]":
        if self._opening is None or self.status == "failed":
            self._opening = asyncio.create_task(self._open())
        return self._opening

    async def ready(self) -> "Connection":
        """Wait for it to start, or start it again. Raises `ToolError` if it does not."""
        if self._closed:
            raise self.error("has been shut down.")
        # Shielded, because others may be waiting too when this turn is aborted.
        connection = await asyncio.shield(self.start())
        if connection.problem:
            raise self.error(connection.problem)
        return connection

    async def use(self, session: Session, work: "Callable[[Client], Awaitable[T]]") -> T:
        """Do one piece of work within the time limit. The server's questions go to the session."""
        return await (await self.ready()).use(session, work)

    def error(self, problem: str) -> ToolError:
        return ToolError(f"the MCP server {self.name} {printable(self.harness.scrub(problem))}")

    def announce(self) -> None:
        for session in self.harness.live_sessions.values():
            session.refresh()

    async def close(self) -> None:
        self._closed = True
        if self._opening:
            self._opening.cancel()
        await asyncio.gather(*(connection.close() for connection in self._connections))

    async def _open(self) -> "Connection":
        # The SDK takes about a second to import, which must not stall the loop.
        await asyncio.to_thread(import_module, ".connection", __package__)
        from .connection import Connection  # noqa: PLC0415

        connection = Connection(self)
        self._connections = [*(old for old in self._connections if old.running), connection]
        await connection.settled.wait()
        if connection.problem:
            self.harness.warn(f"The MCP server {self.name} {printable(connection.problem)}")
        return connection
