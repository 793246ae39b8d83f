"""One confined command, as Harmless sees it: the keeper's reports and questions about it."""

import asyncio
import os
import signal
import socket
import struct
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any

from harmless_hookspecs import Act, Change, HarmlessError, Session, ToolCall, ToolError
from harmless_process import Invocation

from .advice import Advice
from .keeper.wire import Unpacker, pack
from .keepers import Keeper
from .levels import held_to
from .proxy import Network
from .state import LEAVES, RUNNING

_CREDENTIALS = struct.Struct("iII")


class Confined:
    def __init__(self, session: Session, call: ToolCall, advice: Advice, *, traced: bool) -> None:
        self.pid, self._traced = 0, traced
        self.remarks = advice.remarks
        self._session, self._call, self._advice = session, call, advice
        self._network = Network(session, call, advice)
        self._loop = asyncio.get_running_loop()
        self._code: asyncio.Future[int] = self._loop.create_future()
        self._questions: set[asyncio.Task[None]] = set()
        self._leaves: dict[str, asyncio.Task[str | None]] = {}
        self._holds: list[asyncio.Event] = []
        self._channel: socket.socket
        self._keeper: Keeper

    @property
    def port(self) -> int:
        """Of its own proxy."""
        return self._network.port

    async def start(
        self, keeper: Keeper, invocation: Invocation, rules: object, streams: tuple[int, int]
    ) -> None:
        self._keeper, self._channel = keeper, keeper.open_channel(streams)
        keeper.commands.add(task := asyncio.create_task(self._follow(started := asyncio.Event())))
        task.add_done_callback(keeper.commands.discard)
        argv = [*map(os.fsencode, invocation.argv)]
        variables = {os.fsencode(k): os.fsencode(v) for k, v in invocation.environment.items()}
        try:
            await self._send("start", argv, variables, os.fsencode(invocation.cwd), rules)
            await started.wait()
        except BaseException:
            task.cancel()  # The keeper kills a command whose channel closes.
            raise
        if not self.pid:
            raise ToolError(f"the sandbox failed to start: {await keeper.end()}")

    async def wait(self) -> int:
        return await asyncio.shield(self._code)

    @asynccontextmanager
    async def held(self) -> AsyncIterator[None]:
        """Meanwhile it can make no link and move nothing."""
        if self not in self._session.state(RUNNING).get():
            yield
            return
        self._holds.append(heard := asyncio.Event())
        try:
            await self._send("hold", True)
            await heard.wait()
            yield
        finally:
            await self._send("hold", False)

    async def _follow(self, started: asyncio.Event) -> None:
        unpacker = Unpacker()
        try:
            data, sender = await self._first_words()
            while data:
                for kind, *rest in unpacker.feed(data):
                    if kind == "started":
                        self.pid = sender or rest[0]
                        if self._traced:
                            self._session.state(RUNNING).get().add(self)
                        started.set()
                    else:
                        await self._hear(kind, rest)
                data = await self._loop.sock_recv(self._channel, 1 << 16)
        except ConnectionError:
            pass
        finally:
            self._session.state(RUNNING).get().discard(self)
            for event in (started, *self._holds):
                event.set()
            if not self._code.done():
                self._code.set_result(-signal.SIGKILL)
            for question in self._questions:
                question.cancel()
            self._network.close()
            self._channel.close()

    async def _first_words(self) -> tuple[bytes, int | None]:
        """With the sender's process id, which differs inside a namespace."""
        ready = asyncio.Event()
        self._loop.add_reader(self._channel, ready.set)
        try:
            await ready.wait()
        finally:
            self._loop.remove_reader(self._channel)
        data, extras, _, _ = self._channel.recvmsg(1 << 16, socket.CMSG_SPACE(_CREDENTIALS.size))
        return data, _CREDENTIALS.unpack(extras[0][2])[0] if extras else None

    async def _hear(self, kind: str, rest: list[Any]) -> None:
        if kind == "exited":
            self._code.set_result(rest[0])
            self._keeper.made = rest[1]
        elif kind == "held":
            self._holds.pop(0).set()
        elif kind == "blocked":
            self._advice.blocked(rest[0])
        elif kind == "created":
            for path in rest[0]:
                await self._objection(Change("create", path))
        elif kind == "change":
            await self._send("answer", rest[-1], await self._objection(Change(*rest[:-1])))
        elif kind == "read":
            await self._send("answer", rest[-1], await self._stand_in(*rest[:-1]))
        elif kind == "leave":
            self._in_background(self._answer_leave(*rest))
        else:
            self._in_background(self._answer_reach(*rest))

    async def _objection(self, change: Change) -> str | None:
        hooks = self._session.harness.hooks.strict
        try:
            await hooks.collect("before_change", session=self._session, change=change)
        except HarmlessError as error:
            return str(error)
        return None

    async def _stand_in(self, path: str, name: str) -> bytes | str | None:
        hooks = self._session.harness.hooks.strict
        try:
            found: bytes | None = await hooks.first(
                "stand_in_for", session=self._session, path=path, name=name
            )
        except HarmlessError as error:
            return str(error)
        if found is not None:
            self._advice.masked(path)
        return found

    async def _answer_reach(self, host: str, port: int, number: int) -> None:
        await self._send("answer", number, await self._network.objection(host, port))

    async def _answer_leave(self, kind: str, what: str, number: int) -> None:
        if kind not in self._leaves:
            self._leaves[kind] = asyncio.create_task(self._ask_leave(kind, what))
        await self._send("answer", number, await self._leaves[kind])

    async def _ask_leave(self, kind: str, what: str) -> str | None:
        session = self._session
        if held_to(session) != "off":
            return "nothing leaves this sandbox"
        wish = f"{LEAVES[kind]}, starting with {what.replace(f'{session.cwd}/', '')}"
        try:
            await session.authorise([Act(wish, "edit")], call=self._call)
        except HarmlessError as error:
            self._advice.refused(f"the change to {what}", str(error))
            return str(error)
        return None

    def _in_background(self, work: Coroutine[None, None, None]) -> None:
        self._questions.add(task := asyncio.create_task(work))
        task.add_done_callback(self._questions.discard)

    async def _send(self, *message: object) -> None:
        with suppress(OSError):  # The end of the channel tells of it.
            await self._loop.sock_sendall(self._channel, pack(*message))
