"""A set of servers, by name."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from harmless_hookspecs import ConfigError, Harness, ToolCall, ToolError, Value, did_you_mean

from .definitions import Definition, find_definitions, in_use
from .entries import ToolLimits
from .names import server_name
from .policy import read_policy
from .server import Server


class Pool(Value, frozen=True):
    definitions: Sequence[Definition]
    servers: dict[str, Server]

    @classmethod
    def of(
        cls,
        harness: Harness,
        definitions: list[Definition],
        cwd: Path,
        below: Sequence[Definition] = (),
    ) -> Self:
        if definitions:
            definitions = read_policy(harness).applied(harness, definitions)
        # A limit on tools outlasts its entry, when another program's has the same name.
        limits: dict[str, list[ToolLimits]] = {}
        for one in (*below, *definitions):
            limits.setdefault(one.name, []).append(one.entry.limits)
        used = in_use(definitions).items()
        return cls(definitions, {n: Server(harness, one, cwd, limits[n]) for n, one in used})

    @classmethod
    async def read(cls, harness: Harness) -> Self:
        return cls.of(harness, await find_definitions(harness), harness.project)

    def __or__(self, stronger: "Pool") -> "Pool":
        return Pool([*self.definitions, *stronger.definitions], self.servers | stronger.servers)

    def find(self, name: str) -> Server:
        if server := self.servers.get(server_name(name)):
            return server
        for one in reversed(self.definitions):
            if one.name == server_name(name):
                raise ToolError(f"the MCP server {name} is {one.status}. See `harmless mcp list`.")
        raise ConfigError(
            f"There is no MCP server {name!r}.{did_you_mean(name, self.servers)} "
            f"The servers are: {', '.join(self.servers) or 'none'}."
        )

    def start(self) -> None:
        """Start those that have not been tried."""
        for server in self.servers.values():
            if server.status == "idle":
                server.start()

    async def settle(self) -> None:
        """Wait until each server has started or failed."""
        self.start()
        if starting := [one.start() for one in self.servers.values() if one.status == "starting"]:
            await asyncio.wait(starting)

    async def meet(self, limit: float) -> None:
        """Wait a little for the servers whose instructions are not known, but only ever once."""
        new = [one for one in self.servers.values() if one.instructions.text is None]
        if new and limit:
            await asyncio.wait([one.start() for one in new], timeout=limit)
            for one in new:
                if one.instructions.text is None:
                    one.instructions.learn("")

    async def prepare(self, call: ToolCall) -> None:
        """Wait for the servers whose tools a call names or looks for."""
        names = [call.name]
        if call.name == "describe_tools":
            asked = call.arguments.get("names")
            names = list(map(str, asked)) if isinstance(asked, list | tuple) else []
            if call.arguments.get("query") or not names or {"mcp*", "mcp__*"} & set(names):
                await self.settle()
        for server in self.servers.values():
            if any(name.startswith(f"mcp__{server.name}__") for name in names):
                await server.ready()

    async def close(self) -> None:
        await asyncio.gather(*(server.close() for server in self.servers.values()))
