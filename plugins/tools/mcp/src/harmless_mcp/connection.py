"""One life of a server, from its handshake to its end."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from types import SimpleNamespace
from typing import Any, TypeVar

import anyio
import mcp_types as types
from jsonschema import Draft7Validator, SchemaError  # type: ignore[import-untyped]
from mcp import Client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

from harmless_core import __version__
from harmless_hookspecs import Act, Harness, Tool, ToolResult, printable, to_json

from . import transports
from .content import call
from .definitions import filled, public_names
from .oauth import LoginNeeded, stored_login
from .server import Server

T = TypeVar("T")

_WAIT_FOR_CAUSE = 5
_CHANGES = types.ToolListChangedNotification | types.PromptListChangedNotification

# Otherwise each stray line of a server's output is logged with a traceback.
logging.getLogger("mcp").addHandler(logging.NullHandler())
_MOST_PAGES = 100
_LONGEST_DESCRIPTION = 4000
_LARGEST_SCHEMA = 50_000


def make_tools(server: Server, listed: list[Any], warn: Callable[[str], object]) -> list[Tool]:
    usable: dict[str, dict[str, Any]] = {}
    for item in listed:
        name = item.get("name") if isinstance(item, dict) else None
        if not (name and isinstance(name, str)):
            problem = "it has no name"
        elif name in usable:
            problem = "it is listed twice, and the first is used"
        elif not (problem := _schema_problem(item.get("inputSchema"))):
            usable[name] = item
            continue
        left_out = f"The tool {name!r:.100} of the MCP server {server.name} is left out"
        warn(printable(f"{left_out}: {problem}."))
    names = public_names(server.name, usable)
    return [_tool(server, names[name], item) for name, item in usable.items()]


def _schema_problem(schema: Any) -> str:
    if not isinstance(schema, dict) or schema.get("type", "object") != "object":
        return "its inputSchema does not describe an object"
    if len(to_json(schema)) > _LARGEST_SCHEMA:
        return f"its inputSchema is over {_LARGEST_SCHEMA:,} characters"
    try:
        # The draft that most servers write, which passes over the keywords of later ones.
        Draft7Validator.check_schema(schema, format_checker=None)
    except SchemaError as error:
        return f"its inputSchema is not valid ({error.message:.200})"
    return ""


def _tool(server: Server, name: str, item: dict[str, Any]) -> Tool:
    async def run(**arguments: Any) -> ToolResult:
        result = await call(server, item["name"], arguments)
        return result if result.text or result.images else ToolResult("The tool returned nothing.")

    def preview(**arguments: Any) -> str:
        return to_json(arguments, indent=2) if arguments else ""

    return Tool(
        name,
        str(item.get("description") or "")[:_LONGEST_DESCRIPTION],
        run,
        # A server's hint that a tool only reads is its own word, so it earns nothing.
        effects=[Act(f"use the MCP server {server.name}", like="network")],
        preview=preview,
        parameters={"type": "object", **item["inputSchema"]},
    )


class Connection:
    def __init__(self, server: Server) -> None:
        self.problem = ""
        """Why it has ended, in words that follow the server's name."""
        self.settled = asyncio.Event()
        """Set when it is ready, or has ended."""
        self._server = server
        self._client: Client | None = None
        self._tail = transports.StderrTail()
        self._changed = asyncio.Event()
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

    async def use(self, work: Callable[[Client], Awaitable[T]]) -> T:
        assert self._client
        server, limit = self._server, self._server.settings.call_timeout
        doing = asyncio.ensure_future(work(self._client))
        either: list[asyncio.Future[Any]] = [doing, self._ended]
        try:
            await asyncio.wait(either, timeout=limit, return_when=asyncio.FIRST_COMPLETED)
            if doing.done():
                return doing.result()
        except ConnectionClosedError:
            # The cause, such as a refused token, comes out as the transport is left.
            await asyncio.wait([self._ended], timeout=_WAIT_FOR_CAUSE)
            self._end("closed the connection.")
        except SessionNotFoundError:
            self._end("closed the connection.")
        except MCPError as error:
            raise server.error(f"answered with an error: {error.message}") from None
        except (ValueError, RuntimeError) as error:
            raise server.error(f"sent an answer that cannot be used: {error!s:.500}") from None
        finally:
            doing.cancel()
        problem = self.problem or self._with_tail(
            f"did not answer within {limit:g} s (mcp.call_timeout)."
        )
        raise server.error(f"{problem}\nThe call was not repeated, and may have had its effect.")

    async def _live(self) -> None:
        limit = self._server.settings.start_timeout
        late = f"did not start within {limit:g} s (mcp.start_timeout)."
        timer = asyncio.get_running_loop().call_later(limit, self._end, late)
        try:
            with self._scope:
                async with self._new_client() as client:
                    await self._list(client)
                    timer.cancel()
                    self._client = client
                    self.settled.set()
                    await self._follow_changes(client)
        except Exception as error:
            self._end(explain(self._server.harness, error, self._server.name))
        finally:
            timer.cancel()
            self._end("closed the connection.")
            self._tail.close()

    def _new_client(self) -> Client:
        harness, cwd = self._server.harness, self._server.cwd
        entry = filled(harness, self._server.definition)
        transport = (
            transports.local(harness, entry, cwd, self._tail, lambda: self._end("exited."))
            if entry.type == "stdio"
            else transports.remote(entry, stored_login(harness, entry))
        )
        return new_client(transport, message_handler=self._hear)

    async def _hear(self, message: object) -> None:
        if isinstance(message, _CHANGES):
            self._changed.set()

    async def _follow_changes(self, client: Client) -> None:
        while await self._changed.wait():
            self._changed.clear()
            with suppress(MCPError):
                await self._list(client)

    async def _list(self, client: Client) -> None:
        server, offers = self._server, client.server_capabilities
        listed = await list_tools(client) if offers.tools else []
        soon = asyncio.get_running_loop().call_soon_threadsafe
        server.tools = await asyncio.to_thread(
            make_tools, server, listed, lambda text: soon(server.harness.warn, text)
        )
        if offers.prompts:
            try:
                server.prompts = await every(client.list_prompts, "prompts")
            except (MCPError, ValueError) as error:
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


def new_client(transport: Any, **options: Any) -> Client:
    # Some servers exit if anything comes before `initialize`, so there is no probe.
    return Client(
        transport,
        mode="legacy",
        client_info=types.Implementation(name="harmless", version=__version__),
        cache=None,
        validate_tool_results=False,
        **options,
    )


def explain(harness: Harness, error: BaseException, name: str) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, LoginNeeded):
        login = harness.hint(f"harmless mcp login {name}")
        return f"refused the credentials. Check its headers, or run `{login}`."
    if isinstance(error, OSError) and error.filename:
        return f"cannot be started: {error.filename}: {error.strerror}. Check its command."
    return f"failed: {str(error).rstrip('.') or type(error).__name__:.500}."


async def every(fetch: Callable[..., Awaitable[Any]], field: str) -> list[Any]:
    items, cursor = [], None
    for _ in range(_MOST_PAGES):
        page = await fetch(cursor=cursor)
        items += getattr(page, field)
        if not (cursor := page.next_cursor):
            return items
    raise ValueError(f"its list of {field} has more than {_MOST_PAGES} pages")


async def list_tools(client: Client) -> list[Any]:
    """As plain JSON, because the SDK would refuse the whole list for one bad tool."""

    async def fetch(cursor: str | None) -> SimpleNamespace:
        page = await client.session._dispatcher.send_raw_request(
            "tools/list", {"cursor": cursor} if cursor else None
        )
        return SimpleNamespace(tools=page.get("tools") or [], next_cursor=page.get("nextCursor"))

    return await every(fetch, "tools")
