"""One life of a server, from its handshake to its end."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

import anyio
import mcp_types as types
from mcp import Client
from mcp.shared.exceptions import (
    ConnectionClosedError,
    MCPError,
    SessionNotFoundError,
    UrlElicitationRequiredError,
)

from harmless_hookspecs import Notice, Session, is_attended, one_line

from . import transports
from .client import every, explain, list_tools, new_client
from .elicitation import elicit
from .login import offer_login
from .oauth import LoginNeeded, StoredLogin
from .server import Server
from .tools import make_tools
from .variables import filled

T = TypeVar("T")

_WAIT_FOR_CAUSE = 5
_MOST_PAGES_TO_OPEN = 5
_CHANGES = types.ToolListChangedNotification | types.PromptListChangedNotification


class _Call:
    """A call under way. Its clock stops while a person has a question, which ends with it."""

    def __init__(self, session: Session, limit: float) -> None:
        self.session, self._left = session, limit
        self.clock = asyncio.timeout(limit)
        self._questions: set[asyncio.Task[Any]] = set()
        self._ended = False

    async def ask(self, asking: Coroutine[Any, Any, Any]) -> Any:
        task = asyncio.create_task(asking)
        self._questions.add(task)
        self._set_clock()
        try:
            await asyncio.wait([task])
            return types.ElicitResult(action="cancel") if task.cancelled() else task.result()
        finally:
            task.cancel()
            self._questions.discard(task)
            self._set_clock()

    def end(self) -> None:
        self._ended = True
        for task in self._questions:
            task.cancel()

    def _set_clock(self) -> None:
        if not (self._ended or self.clock.expired()):
            now = asyncio.get_running_loop().time()
            if (due := self.clock.when()) is not None:
                self._left = due - now
            waits = self._questions and is_attended(self.session)
            self.clock.reschedule(None if waits else now + self._left)


class Connection:
    def __init__(self, server: Server) -> None:
        self.problem = ""
        """Why it has ended, in words that follow the server's name."""
        self.settled = asyncio.Event()
        """Set when it is ready, or has ended."""
        self._server = server
        self._entry = filled(server.harness, server.definition)
        self._has_roots = self._entry.roots and server.harness.has_project
        self._client: Client | None = None
        self._calls: list[_Call] = []
        self._unanswered: set[tuple[str, str]] = set()
        self._tail = transports.StderrTail()
        self._changed, self._moved = asyncio.Event(), asyncio.Event()
        self._ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        # The SDK stops the subprocess reliably only when a scope cancels it, not a task.
        self._scope = anyio.CancelScope()
        self._task = asyncio.create_task(self._live())

    @property
    def running(self) -> bool:
        return not self._task.done()

    async def close(self) -> None:
        self._end("has been shut down.")
        await asyncio.shield(self._task)

    def roots_changed(self) -> None:
        if self._has_roots:
            self._moved.set()

    async def use(self, session: Session, work: Callable[[Client], Awaitable[T]]) -> T:
        """It is tried again only if the server refused it, and the user has then logged in."""
        server, entry = self._server, self._entry
        try:
            try:
                return await self._try(session, work)
            except LoginNeeded as refusal:
                if refusal.had_no_effect and await offer_login(
                    session, server.name, entry, refusal
                ):
                    return await self._try(session, work)
                raise
        except LoginNeeded as refusal:
            raise server.error(explain(server.harness, refusal, server.name, entry)) from None

    async def _try(self, session: Session, work: Callable[[Client], Awaitable[T]]) -> T:
        assert self._client
        server, own = self._server, self._entry.call_timeout
        limit = own or server.settings.call_timeout
        call, doing = _Call(session, limit), asyncio.ensure_future(work(self._client))
        either: list[asyncio.Future[Any]] = [doing, self._ended]
        try:
            with suppress(TimeoutError):
                async with call.clock:
                    self._calls.append(call)
                    try:
                        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
                    finally:
                        self._calls.remove(call)
                        call.end()
            if doing.done():
                return doing.result()
        except ConnectionClosedError:
            # The cause comes out as the transport is left.
            await asyncio.wait([self._ended], timeout=_WAIT_FOR_CAUSE)
            self._end("closed the connection.")
        except SessionNotFoundError:
            self._end("closed the connection.")
        except MCPError as error:
            then = await self._open_pages(session, error)
            raise server.error(f"answered with an error: {error.message}{then}") from None
        except (ValueError, RuntimeError) as error:
            raise server.error(f"sent an answer that cannot be used: {error!s:.500}") from None
        finally:
            doing.cancel()
        key = "its entry's limit" if own else "mcp.call_timeout"
        problem = self.problem or self._with_tail(f"did not answer within {limit:g} s ({key}).")
        raise server.error(f"{problem}\nThe call was not repeated, and may have had its effect.")

    async def _open_pages(self, session: Session, error: MCPError) -> str:
        """A server may refuse a call until the user has been to a page."""
        try:
            pages = UrlElicitationRequiredError.from_error(error.error).elicitations
        except (ValueError, TypeError, AttributeError):
            return ""
        for page in pages[:_MOST_PAGES_TO_OPEN]:
            if getattr(await self._put(session, page), "action", "") != "accept":
                return "\nIt needs the user to open a page, which they have not agreed to."
        return "\nThe user is opening its page. Call again when they say that they are done."

    async def _elicit(self, context: object, params: types.ElicitRequestParams) -> Any:
        """The protocol does not say which call a question belongs to, so the latest gets it."""
        if not self._calls:
            self._server.harness.log(f"{self._server.name} asked a question outside any call.")
            return types.ElicitResult(action="decline")
        call = self._calls[-1]
        return await call.ask(self._put(call.session, params))

    async def _put(self, session: Session, params: types.ElicitRequestParams) -> Any:
        name, asked = self._server.name, one_line(params.message, 200)
        if not (is_attended(session) or (session.id, asked) in self._unanswered):
            self._unanswered.add((session.id, asked))
            session.emit(Notice(f"Nobody could answer the MCP server {name}, which asks: {asked}"))
        return await elicit(session, name, params)

    async def _roots(self, context: object) -> types.ListRootsResult:
        roots = [{"uri": path.as_uri(), "name": path.name} for path in self._server.roots]
        return types.ListRootsResult.model_validate({"roots": roots})

    async def _live(self) -> None:
        server, own = self._server, self._entry.start_timeout
        limit = own or server.settings.start_timeout
        key = "its entry's limit" if own else "mcp.start_timeout"
        late = f"did not start within {limit:g} s ({key})."
        timer = asyncio.get_running_loop().call_later(limit, self._end, late)
        try:
            with self._scope:
                async with self._new_client() as client, anyio.create_task_group() as group:
                    server.instructions.learn(client.instructions or "")
                    await self._list(client)
                    timer.cancel()
                    self._client = client
                    self.settled.set()
                    group.start_soon(self._tell_of_roots, client)
                    await self._follow_changes(client)
        except Exception as error:
            self._end(explain(server.harness, error, server.name, self._entry))
        finally:
            timer.cancel()
            self._end("closed the connection.")
            self._tail.close()

    def _new_client(self) -> Client:
        server, harness, entry = self._server, self._server.harness, self._entry
        transport = (
            transports.local(harness, entry, server.cwd, self._tail, lambda: self._end("exited."))
            if entry.type == "stdio"
            else transports.remote(harness, server.name, entry, StoredLogin(harness, entry))
        )
        return new_client(
            transport,
            message_handler=self._hear,
            elicitation_callback=self._elicit,
            list_roots_callback=self._roots if self._has_roots else None,
        )

    async def _hear(self, message: object) -> None:
        if isinstance(message, _CHANGES):
            self._changed.set()

    async def _tell_of_roots(self, client: Client) -> None:
        while await self._moved.wait():
            self._moved.clear()
            await client.session.send_notification(types.RootsListChangedNotification())

    async def _follow_changes(self, client: Client) -> None:
        while await self._changed.wait():
            self._changed.clear()
            with suppress(MCPError, LoginNeeded):
                await self._list(client)

    async def _list(self, client: Client) -> None:
        server, offers = self._server, client.server_capabilities
        listed = await list_tools(client) if offers.tools else []
        soon = asyncio.get_running_loop().call_soon_threadsafe
        server.tools, server.asking = await asyncio.to_thread(
            make_tools, server, listed, lambda text: soon(server.harness.warn, text)
        )
        if offers.prompts:
            try:
                server.prompts = await every(client.list_prompts, "prompts")
            except (MCPError, LoginNeeded, ValueError) as error:
                server.harness.log(f"The prompts of {server.name} cannot be listed: {error}")
        server.announce()

    def _end(self, problem: str) -> None:
        if not self._ended.done():
            self.problem = self._with_tail(problem)
            self._ended.set_result(None)
            self.settled.set()
            self._scope.cancel()

    def _with_tail(self, problem: str) -> str:
        tail = self._tail.text()
        return f"{problem} Its stderr ends:\n{tail}" if tail else problem
