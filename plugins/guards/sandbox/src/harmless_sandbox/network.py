"""Which hosts one command may reach, and the port on which its proxy listens."""

import asyncio
import socket
from contextlib import suppress

from harmless_hookspecs import Allow, Deny, Fetch, HarmlessError, Session, StateKey, ToolCall

from .advice import Advice
from .proxy import is_loopback, serve
from .state import KEEPERS

_ONE_AT_A_TIME = StateKey[asyncio.Lock](
    "sandbox.asking", asyncio.Lock, asyncio.Lock, "process", True
)


class Network:
    def __init__(self, session: Session, call: ToolCall, advice: Advice) -> None:
        self._session, self._call, self._advice = session, call, advice
        self._objections: dict[str, str | None] = {}
        self._connections: set[asyncio.Task[None]] = set()
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=512)
        self._listener.setblocking(False)
        self.port: int = self._listener.getsockname()[1]
        asyncio.get_running_loop().add_reader(self._listener, self._accept)

    def close(self) -> None:
        asyncio.get_running_loop().remove_reader(self._listener)
        self._listener.close()
        for connection in self._connections:
            connection.cancel()

    async def objection(self, host: str, port: int) -> str | None:
        """Why the command may not connect. On loopback each port is another program."""
        local = is_loopback(host)
        name = f"{'127.0.0.1' if host == '::1' else host}:{port}" if local else host
        if local and name not in self._objections and self._is_ours(port):
            return None
        if name not in self._objections:
            async with self._session.state(_ONE_AT_A_TIME).get():
                if name not in self._objections:
                    self._objections[name] = await self._ask(name)
        return self._objections[name]

    async def _ask(self, name: str) -> str | None:
        try:
            name = await self._as_ruled(name)
            await self._session.authorise([Fetch(name)], call=self._call)
        except HarmlessError as error:
            self._advice.refused(f"the connection to {name}", str(error))
            return str(error)
        return None

    async def _as_ruled(self, name: str) -> str:
        """A rule may know loopback by either name, and an address does not show which was used."""
        host, _, port = name.partition(":")
        if host not in ("127.0.0.1", "localhost"):
            return name
        names = [f"{spelling}:{port}" for spelling in ("127.0.0.1", "localhost")]
        verdicts = {type((await self._session.judge(self._call, [Fetch(n)]))[0]): n for n in names}
        return verdicts.get(Deny) or verdicts.get(Allow) or names[0]

    def _is_ours(self, port: int) -> bool:
        """A keeper knows only its own commands' servers, and a session may have several."""
        session: Session | None = self._session
        keepers = set()
        while session:
            keepers |= {keeper.pid for keeper in session.state(KEEPERS).get() or () if keeper.alive}
            session = session.parent
        import psutil  # noqa: PLC0415

        try:
            sockets = psutil.net_connections("tcp")
            servers = [s.pid for s in sockets if s.status == "LISTEN" and s.laddr[1:] == (port,)]
            return bool(servers) and all(
                pid and not keepers.isdisjoint(p.pid for p in psutil.Process(pid).parents())
                for pid in servers
            )
        except psutil.Error:
            return False

    def _accept(self) -> None:
        with suppress(OSError):
            task = asyncio.create_task(serve(self._listener.accept()[0], self.objection))
            self._connections.add(task)
            task.add_done_callback(self._connections.discard)
