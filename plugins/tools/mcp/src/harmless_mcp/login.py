"""Logging in to a remote server through a browser."""

import asyncio
import webbrowser
from contextlib import suppress
from urllib.parse import parse_qsl, urlsplit

from mcp.shared.auth import AuthorizationCodeResult

from harmless_hookspecs import CommandContext, HarmlessError, printable

from .connection import explain, list_tools, new_client
from .definitions import Entry
from .oauth import Tokens, provider
from .transports import remote

_PATIENCE = 300
_PAGE = b"HTTP/1.0 200 OK\r\nContent-Type: text/plain\r\n\r\nYou can go back to Harmless.\n"


async def log_in(context: CommandContext, name: str, entry: Entry, *, browser: bool) -> bool:
    """Returns False if the server asked for no login."""
    redirects: asyncio.Queue[dict[str, str]] = asyncio.Queue()
    expected: dict[str, str] = {}

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, EOFError, IndexError, ValueError, asyncio.LimitOverrunError):
            target = (await reader.readuntil(b"\r\n\r\n")).decode().split()[1]
            query = dict(parse_qsl(urlsplit(target).query))
            ours = "state" in query and query["state"] == expected.get("state")
            writer.write(_PAGE if ours else b"HTTP/1.0 404 Not Found\r\n\r\n")
            if ours:
                redirects.put_nowait(query)
        writer.close()

    async def show(url: str) -> None:
        if urlsplit(url).scheme not in ("http", "https"):
            raise HarmlessError("its login page is not a web address")
        expected.update(parse_qsl(urlsplit(url).query))
        context.print(f"To log in to {name}, open:\n{printable(url)}")
        if browser:
            await asyncio.to_thread(webbrowser.open, url)

    async def receive() -> AuthorizationCodeResult:
        query = await redirects.get()
        if "code" not in query:
            raise HarmlessError(query.get("error_description") or query.get("error", "no code"))
        return AuthorizationCodeResult.model_validate(query)

    tokens = Tokens(context.harness, entry.url, fresh=True)
    listener = await asyncio.start_server(serve, "127.0.0.1", 0)
    address = f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}/callback"
    auth = provider(entry.url, tokens, address, show, receive)
    try:
        async with asyncio.timeout(_PATIENCE), new_client(remote(entry, auth)) as client:
            if client.server_capabilities.tools:
                await list_tools(client)
    except TimeoutError:
        raise HarmlessError(f"Nobody logged in within {_PATIENCE} s. Try again.") from None
    except Exception as error:
        problem = explain(context.harness, error, name)
        raise HarmlessError(printable(f"The login to {name} {problem}")) from None
    finally:
        listener.close()
    return tokens.logged_in
